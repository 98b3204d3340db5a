"""Where a request's body waits. On a full disk, waitress would hang up without a word."""

import io
from contextlib import suppress
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.parser import HTTPRequestParser


class SpoolingParser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Spool(self.adj.inbuf_overflow)


class _Spool(OverflowableBuffer):
    """Hears the sender out, and keeps the error for the view that reads the body."""

    _error: OSError | None = None
    _received = 0

    def __len__(self) -> int:
        return self._received

    def append(self, s: bytes) -> None:
        self._received += len(s)
        if self._error is None:
            try:
                super().append(s)
            except OSError as error:
                self._error = error.with_traceback(None)
                self.close()

    def getfile(self) -> Any:
        return _Unreadable(self._error) if self._error else super().getfile()

    def close(self) -> None:
        with suppress(OSError):  # Closing writes what is still in the file's buffer.
            super().close()


class _Unreadable(io.RawIOBase):
    def __init__(self, error: OSError) -> None:
        self._error = error

    def readinto(self, buffer: Any) -> int:
        raise self._error
