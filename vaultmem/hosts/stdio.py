"""Standard input and output as a protocol's private channel."""

import os
import sys
from typing import BinaryIO


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """The protocol's input and output, as bytes. Call it before any thread starts.

    Standard input becomes empty, because on Windows importing numpy hangs while a thread is blocked reading it.
    Standard output goes to standard error, so that no stray print or child process reaches the protocol.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return incoming, outgoing
