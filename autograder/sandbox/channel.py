"""Length-prefixed messages over a socket."""

import socket
from collections.abc import Callable

from autograder.sandbox.wire import MAX_BYTES, Malformed

POLL_SECONDS = 0.05


class Channel:
    """Calls ``watch``, if given, at least every ``POLL_SECONDS``; it raises to end the wait.

    Its argument says whether all of that time was spent waiting for the other side.
    """

    def __init__(self, sock: socket.socket, watch: Callable[[bool], None] | None = None) -> None:
        self.sock = sock
        self.watch = watch or (lambda waited: None)
        sock.settimeout(POLL_SECONDS if watch else None)

    def send(self, data: bytes) -> None:
        self._transfer(self.sock.send, memoryview(len(data).to_bytes(4, "big") + data))

    def receive(self) -> bytearray:
        size = int.from_bytes(self._read(4), "big")
        if size > MAX_BYTES:
            raise Malformed(f"it is over the limit of {MAX_BYTES >> 20} MB for one value")
        return self._read(size)

    def _read(self, size: int) -> bytearray:
        buffer = bytearray(size)
        self._transfer(self.sock.recv_into, memoryview(buffer))
        return buffer

    def _transfer(self, move: Callable[[memoryview], int], rest: memoryview) -> None:
        while len(rest):
            self.watch(False)
            try:
                count = move(rest)
            except TimeoutError:
                self.watch(True)
                continue
            except ConnectionError:
                count = 0
            if count == 0:
                raise EOFError
            rest = rest[count:]
