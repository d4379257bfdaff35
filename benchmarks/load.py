"""A load generator for a server on loopback, light enough not to be what is measured."""

import selectors
import socket
from time import perf_counter


def latencies(port: int, path: str, body: bytes, connections: int, seconds: float) -> list[float]:
    """Each connection posts `body` again as soon as it is answered, until the time is up."""
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    request = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body
    times, end = [], perf_counter() + seconds
    with selectors.DefaultSelector() as selector:
        for _ in range(connections):
            connection = socket.create_connection(("127.0.0.1", port))
            selector.register(connection, selectors.EVENT_READ, [perf_counter(), b""])
            connection.sendall(request)
        while perf_counter() < end:
            for key, _ in selector.select(1):
                sent, received = key.data[0], key.data[1] + key.fileobj.recv(65536)
                key.data[1] = received
                if _is_whole(received):
                    key.data[:] = perf_counter(), b""
                    times.append(key.data[0] - sent)
                    key.fileobj.sendall(request)
        for key in list(selector.get_map().values()):
            key.fileobj.close()
    return times


def _is_whole(response: bytes) -> bool:
    head, parted, body = response.partition(b"\r\n\r\n")
    if not parted:
        return False
    if not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(response[:500])
    return len(body) >= int(head.lower().partition(b"content-length:")[2].partition(b"\r")[0])
