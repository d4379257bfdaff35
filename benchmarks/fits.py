"""Cross-validation of 100 λ beside the fastest peer, through each interface."""

import statistics
import sys
from dataclasses import dataclass

import httpx

from benchmarks import accuracy, ours
from benchmarks.cases import GENERATED, Case, Job, make_job
from benchmarks.peers import run_peers
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from tests.support.server import live_server

WAYS = ["Uploaded dataset", "With the upload", "Inline JSON", "In process"]


@dataclass(frozen=True)
class Row:
    case: Case
    peer: str
    peer_seconds: float
    seconds: list[float]  # in each of the WAYS
    error: float
    glmnet_error: float | None

    @property
    def ratios(self) -> list[float]:
        return [self.peer_seconds / seconds for seconds in self.seconds]

    def show(self) -> None:
        show(
            self.case.name,
            f"{self.peer_seconds:.3g} {self.peer}",
            f"{self.case.target:g}×",
            *(f"{s:.3g} ({r:.1f}×)" for s, r in zip(self.seconds, self.ratios, strict=True)),
            f"{self.error:.0e}",
            "" if self.glmnet_error is None else f"{self.glmnet_error:.0e}",
        )


def measure(job: Job, client: httpx.Client) -> Row:
    peers = run_peers(job)
    fastest = min(peers, key=lambda peer: peer.seconds)
    upload = ours.uploader(job, client)
    uploaded = ours.on_dataset(job, client, upload())
    seconds = [
        best_time(uploaded),
        best_time(lambda: ours.on_dataset(job, client, upload())()),
        best_time(ours.inline_json(job, client)),
        best_time(lambda: ours.in_process(job)),
    ]
    last = peers[-1].last_coefficients
    glmnet_error = None if last is None else accuracy.peer_error(job, last)
    error = accuracy.our_error(job, uploaded())
    return Row(job.case, fastest.name, fastest.seconds, seconds, error, glmnet_error)


def run(options: Options) -> None:
    show_head("Job", "Fastest peer", "Target", *WAYS, "Our error", "glmnet's error")
    rows = []
    for case in GENERATED:
        if options.only in case.name:
            with live_server() as (_, client):
                rows.append(measure(make_job(case, options.seed), client))
            rows[-1].show()
    each_way = zip(*(row.ratios for row in rows), strict=True)
    means = [f"{statistics.geometric_mean(ratios):.1f}×" for ratios in each_way]
    show("Geometric mean", "", "", *means, "", "")
    if wrong := [r.case.name for r in rows if not r.error <= accuracy.REQUIRED[r.case.family]]:
        sys.exit(f"Not accurate enough: {'; '.join(wrong)}")
