"""Real tables as they come, beside glmnet on their coded matrix, in each form of `data`."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

from pyarrow import compute, csv
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks import ours
from benchmarks.cases import Job
from benchmarks.peers import glmnet
from benchmarks.tables import Options, published, show, show_head
from benchmarks.timing import best_time
from tests.support.server import live_server


class Source(NamedTuple):
    file: str
    family: str
    target: str
    unused: tuple[str, ...] = ()
    missing: str = "NA"


SOURCES = [
    Source("AmesHousing.tsv", "gaussian", "SalePrice", ("Order", "PID"), missing=""),
    Source("Credit.csv", "gaussian", "Balance", ("",)),
    Source("Hitters.csv", "gaussian", "Salary", ("",)),
    Source("gasoline_nir.csv", "gaussian", "octane"),
    Source("penguins.csv", "gaussian", "body_mass_g"),
    Source("Default.csv", "binomial", "default"),
    Source("SAheart.csv", "binomial", "chd", ("row.names",)),
    Source("spam.csv", "binomial", "spam", ("test",)),
]


def tables() -> Iterator[tuple[str, str, dict[str, list]]]:
    for source in SOURCES:
        if path := published(source.file):
            parsing = csv.ParseOptions(delimiter="\t" if path.suffix == ".tsv" else ",")
            blanks = csv.ConvertOptions(null_values=[source.missing], strings_can_be_null=True)
            table = csv.read_csv(path, None, parsing, blanks).drop_columns(list(source.unused))
            table = table.filter(compute.is_valid(table[source.target]))
            yield path.stem, source.family, table.rename_columns({source.target: "y"}).to_pydict()
    for name, load, positive in [("digits", load_digits, 8), ("cancer", load_breast_cancer, 1)]:
        X, y = load(return_X_y=True)
        columns = {f"x{j}": column for j, column in enumerate(X.T.tolist())}
        yield name, "binomial", columns | {"y": (y == positive).astype(int).tolist()}


def run(options: Options) -> None:
    show_head("Table", "Job", "glmnet", "Uploaded dataset", "`columns`", "`rows`")
    ratios = []
    with live_server() as (_, client):
        for name, family, table in tables():
            if options.only not in name:
                continue
            job = Job.of_table(family, table, options.seed)
            theirs, dataset = glmnet(job).seconds, ours.uploader(job, client)()
            calls = [
                ours.on_dataset(job, client, dataset),
                ours.inline_json(job, client),
                ours.inline_rows(job, client),
            ]
            times = [best_time(call) for call in calls]
            ratios.append([theirs / seconds for seconds in times])
            cells = [f"{seconds:.3g} ({theirs / seconds:.1f}×)" for seconds in times]
            show(name, job.case.name, f"{theirs:.3g}", *cells)
    means = [f"{statistics.geometric_mean(each):.1f}×" for each in zip(*ratios, strict=True)]
    show("Geometric mean", "", "", *means)
