"""Standard output as bytes, so that data is UTF-8 in any locale."""

import os
import sys


def write_out(data: bytes) -> None:
    """Unbuffered, so that a reader gets it at once and nothing is left to flush into a closed pipe."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]
