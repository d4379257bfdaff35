"""Time ridged and its peers, check ridged's accuracy, and print the ratios as Markdown."""

import argparse
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks import accuracy, ours
from benchmarks.cases import GENERATED, REAL, Case, Job, make_job
from benchmarks.peers import run_peers
from benchmarks.timing import best_time
from tests.support.server import live_server

COLUMNS = [
    "Job",
    "Fastest peer",
    "In process",
    "Ratio",
    "Target",
    "Inline JSON",
    "Ratio",
    "Our error",
    "glmnet's error",
]


@dataclass(frozen=True)
class Row:
    case: Case
    peer: str
    peer_seconds: float
    seconds: tuple[float, ...]  # in process, then through each interface
    error: float
    glmnet_error: float | None

    @property
    def ratios(self) -> list[float]:
        return [self.peer_seconds / seconds for seconds in self.seconds]

    def cells(self) -> list[str]:
        timings = [
            cell
            for seconds, ratio in zip(self.seconds, self.ratios, strict=True)
            for cell in (f"{seconds:.3g}", f"{ratio:.1f}×")
        ]
        return [
            self.case.name,
            f"{self.peer_seconds:.3g} {self.peer}",
            *timings[:2],
            f"{self.case.target:g}×",
            *timings[2:],
            f"{self.error:.0e}",
            "" if self.glmnet_error is None else f"{self.glmnet_error:.0e}",
        ]


def measure(job: Job, client: httpx.Client) -> Row:
    peers, inline = run_peers(job), ours.inline_json(job, client)
    fastest = min(peers, key=lambda peer: peer.seconds)
    seconds = best_time(lambda: ours.in_process(job)), best_time(inline)
    last = peers[-1].last_coefficients
    glmnet_error = None if last is None else accuracy.peer_error(job, last)
    error = accuracy.our_error(job, inline())
    return Row(job.case, fastest.name, fastest.seconds, seconds, error, glmnet_error)


def show(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose name contains this")
    parser.add_argument("--seed", type=int, default=0, help="for the generated data and the folds")
    options = parser.parse_args()
    folder = os.environ.get("RIDGED_REFERENCE_DATA")
    spam = folder and str(Path(folder, "tables/spam.csv"))
    cases = [c for c in GENERATED + REAL if options.only in c.name and (spam or c.source != "spam")]

    show(COLUMNS)
    show(["---"] * len(COLUMNS))
    rows = []
    with live_server() as (_, client):
        for case in cases:
            rows.append(measure(make_job(case, options.seed, spam), client))
            show(rows[-1].cells())
    if generated := [row.ratios for row in rows if not row.case.source]:
        means = [f"{statistics.geometric_mean(each):.1f}×" for each in zip(*generated, strict=True)]
        print(f"\nGeometric means over {len(generated)} generated jobs: {', '.join(means)}.")
    if wrong := [r.case.name for r in rows if not r.error <= accuracy.REQUIRED[r.case.family]]:
        sys.exit(f"Not accurate enough: {'; '.join(wrong)}")


if __name__ == "__main__":
    main()
