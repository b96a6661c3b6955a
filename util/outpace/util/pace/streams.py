"""Capture of output, that of compiled code included."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


@contextmanager
def capture_stream(stream: IO) -> Iterator[io.BytesIO]:
    """Divert a stream's file descriptor. The bytes written are in the result after the block."""
    captured = io.BytesIO()
    descriptor = stream.fileno()
    stream.flush()
    with tempfile.TemporaryFile() as file:
        original = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield captured
        finally:
            stream.flush()
            os.dup2(original, descriptor)
            os.close(original)
            file.seek(0)
            captured.write(file.read())
