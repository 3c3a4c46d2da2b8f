"""Reads the columns of replies, which arrive as bytes, into arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._api import Message

DOUBLE = np.dtype("<f8")
BOOL = np.dtype(np.bool_)


def joined(replies: Sequence[Message], field: str, dtype: Any, shape: tuple[int, ...]) -> Any:
    """Returns a column of the replies as one writable array, or as a scalar if `shape` is ()."""
    if not shape:
        return np.frombuffer(getattr(replies[0], field), dtype)[0]
    data = bytearray().join([getattr(reply, field) for reply in replies])
    return np.frombuffer(data, dtype).reshape(shape)


def joined_actions(replies: Sequence[Message]) -> Any:
    """Decodes packed sint32s: seven bits to a byte, lowest first, with the sign in the lowest."""
    data = np.frombuffer(b"".join([reply.action for reply in replies]), np.uint8)
    zigzag = data.astype(np.int32)
    # A top bit means that a second byte follows. Two hold more actions than a model may have.
    firsts = np.flatnonzero(data >> 7)
    if firsts.size:
        zigzag[firsts] += (zigzag[firsts + 1] - 1) << 7
        zigzag = np.delete(zigzag, firsts + 1)
    return (zigzag >> 1) ^ -(zigzag & 1)
