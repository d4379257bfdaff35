"""What a worker tells the server while it works on a call."""

import math
import socket
import threading
import time
from collections.abc import Sequence

from ridged.jobs import frames

_FREE_FLOPS = 1e10  # too short a time to matter to the queue
_SECONDS_BETWEEN_REPORTS = 0.2


def send(channel: socket.socket, head: object, body: Sequence[frames.Bytes] = ()) -> None:
    for piece in frames.message(head, body):
        channel.sendall(piece)


class Reporter:
    def __init__(self, channel: socket.socket) -> None:
        self._channel, self._lock = channel, threading.Lock()
        self._data, self._granted = 0, frames.FREE_BYTES
        self._flops = self._done = self._reported_at = 0.0

    def reserve(self, memory: int, flops: float | None) -> None:
        """Returns once the server has room for the call's data, or for its data and its answer."""
        if flops is None:
            self._data = memory = max(self._data, int(memory))
        else:
            memory, self._flops = self._data + int(memory), self._flops + float(flops)
        if memory > self._granted or (flops or 0) > _FREE_FLOPS:
            self._granted = max(memory, self._granted)
            with self._lock:
                send(self._channel, frames.Need(memory, self._flops))
                self._channel.recv(len(frames.GO_AHEAD))

    def advance(self, flops: float) -> None:
        if not self._flops:
            return
        with self._lock:
            self._done += flops
            if (now := time.monotonic()) > self._reported_at + _SECONDS_BETWEEN_REPORTS:
                self._reported_at = now
                # The estimate is rough. This follows it at first, and slows when it is overrun.
                share = 0.99 * math.tanh(self._done / self._flops)
                send(self._channel, frames.Progress(share))
