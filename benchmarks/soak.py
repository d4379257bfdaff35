"""Mix predictions, fits, uploads and jobs on a loopback server while its processes are killed.

Fails on a 500, on anything acknowledged that is lost, or if the server's memory grows.
The server is killed for the last time a third of the way in, so that a leak has time to show.
"""

import argparse
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

from benchmarks.tables import show, show_head
from ridged.jobs.memory import resident_bytes
from tests.support.calls import JSON, dumps
from tests.support.datasets import make
from tests.support.kept import digits_csv, listed
from tests.support.server import eventually, live_server, workers_of

_SMALL, _LARGE = make(), make("binomial", (4000, 30))
_SECONDS_BETWEEN_KILLS = 2
_MOST_GROWTH = 1.15


class Soak:
    def __init__(self, home: str, servers: ExitStack) -> None:
        self._home, self._servers = home, servers
        self.stopped = threading.Event()
        self.statuses: defaultdict[str, Counter[int | str]] = defaultdict(Counter)
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.acknowledged: list[str] = []  # paths
        self.jobs: dict[str, str] = {}  # each path, and the name of the model that it saves
        self.kills: Counter[str] = Counter()
        self.memory: list[int] = []
        self._start()
        self.post("fit", "/v1/fit", {"data": _SMALL, "lambda": 1, "save": {"name": "served"}})

    def post(self, kind: str, path: str, body: dict | bytes) -> httpx.Response | None:
        """The answer, if the call succeeded."""
        content, headers = (body, {}) if isinstance(body, bytes) else (dumps(body), JSON)
        began = time.perf_counter()
        try:
            response = self.client.post(path, content=content, headers=headers)
        except httpx.TransportError:
            self.statuses[kind]["cut off"] += 1
            time.sleep(0.2)
            return None
        self.statuses[kind][response.status_code] += 1
        self.seconds[kind].append(time.perf_counter() - began)
        return response if response.is_success else None

    def predict(self, _: int) -> None:
        self.post("predict", "/v1/models/served/predict", {"data": {"X": _SMALL["X"][:1]}})

    def fit(self, _: int) -> None:
        if fitted := self.post("fit", "/v1/cv", {"data": _LARGE, "save": True}):
            self.acknowledged.append(f"/v1/models/{fitted.json()['model']['id']}")

    def upload(self, _: int) -> None:
        if uploaded := self.post("upload", "/v1/datasets", digits_csv(2000)):
            self.acknowledged.append(uploaded.headers["location"])

    def submit(self, number: int) -> None:
        request = {"data": _LARGE, "family": "binomial", "save": {"name": f"job-{number}"}}
        if job := self.post("job", "/v1/jobs", {"operation": "cv", "request": request}):
            self.jobs[job.headers["location"]] = f"job-{number}"

    def repeat(self, call: Callable[[int], None], pause: float) -> None:
        for number in count():
            if self.stopped.wait(pause):
                return
            call(number)

    def disturb(self, seconds: float, choices: random.Random) -> None:
        began = time.monotonic()
        restarts = [seconds / 9, seconds * 2 / 9, seconds / 3] if seconds > 60 else [seconds / 3]
        while (elapsed := time.monotonic() - began) < seconds:
            if restarts and elapsed > restarts[0]:
                restarts.pop(0)
                self.server.kill()
                self.kills["server"] += 1
                self._start()
                self.memory.clear()
            with suppress(psutil.NoSuchProcess, IndexError):
                choices.choice(workers_of(self.server)).kill()
                self.kills["worker"] += 1
            time.sleep(_SECONDS_BETWEEN_KILLS)
            self.memory.append(resident_bytes(self.server.pid))

    def lost(self) -> list[str]:
        """What was acknowledged and is gone, and jobs that did not save exactly one model."""
        eventually(lambda: all(job["finished_at"] for job in listed(self.client, "/v1/jobs")), 120)
        versions = Counter(model["name"] for model in listed(self.client, "/v1/models"))
        paths = [*self.acknowledged, *(f"{job}/result" for job in self.jobs)]
        gone = [path for path in paths if not self.client.get(path).is_success]
        return gone + [job for job, name in self.jobs.items() if versions[name] != 1]

    def _start(self) -> None:
        # These kills are no job's fault, so none is to be given up for them.
        server = live_server(home=self._home, max_job_attempts=100)
        self.server, self.client = self._servers.enter_context(server)


def report(soak: Soak) -> bool:
    """Print the figures, and say whether they pass."""
    show_head("Call", "Answers", "Median, ms", "p99, ms")
    for kind, statuses in soak.statuses.items():
        answers = ", ".join(f"{status}: {times:,}" for status, times in statuses.most_common())
        show(
            kind, answers, *(f"{1e3 * t:.1f}" for t in np.quantile(soak.seconds[kind], [0.5, 0.99]))
        )
    lost, faults = soak.lost(), sum(statuses[500] for statuses in soak.statuses.values())
    third = max(len(soak.memory) // 3, 1)
    early, late = np.median(soak.memory[:third]) / 2**20, np.median(soak.memory[-third:]) / 2**20
    print(f"\nKilled: {soak.kills['worker']} workers, and the server {soak.kills['server']} times.")
    print(f"Acknowledged: {len(soak.acknowledged) + len(soak.jobs):,}. Lost: {len(lost)}.", *lost)
    print(f"500s: {faults}. The last server's memory: {early:.0f} MiB early, {late:.0f} MiB late.")
    return not lost and not faults and late <= _MOST_GROWTH * early


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="how long the load lasts")
    parser.add_argument("--seed", type=int, default=0, help="for the choice of what is killed")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home, ExitStack() as servers:
        soak = Soak(home, servers)
        pauses = {soak.predict: 0.005, soak.fit: 0.3, soak.upload: 0.5, soak.submit: 1.5}
        with ThreadPoolExecutor(len(pauses)) as threads:
            callers = [threads.submit(soak.repeat, *pair) for pair in pauses.items()]
            try:
                soak.disturb(arguments.seconds, random.Random(arguments.seed))
            finally:
                soak.stopped.set()
        for caller in callers:
            caller.result()
        raise SystemExit(not report(soak))


if __name__ == "__main__":
    main()
