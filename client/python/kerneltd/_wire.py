"""Writes and reads the fields of many messages at once, with no object for each message.

The messages are those that _api.py declares as bytes.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ._api import Message

_DOUBLE = struct.Struct("<d")
_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def tag_of(sample: Message) -> bytes:
    """Returns what precedes the number in a message that has one double, at any depth."""
    return bytes(sample.SerializeToString()[:-_DOUBLE.size])


def write_doubles(tag: bytes, numbers: Iterable[float | None]) -> list[bytes]:
    """Returns a message for each number, empty for None. Messages that are joined are merged."""
    pack = _DOUBLE.pack
    return [b"" if number is None else tag + pack(number) for number in numbers]


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns it and its end."""
    if data[at] < 0x80:
        return data[at], at + 1
    rest, end = _read_varint(data, at + 1)
    return rest << 7 | data[at] & 0x7F, end


def _layout(message: bytes) -> tuple[list[tuple[int, int, int]], list[int]]:
    """Returns each field's number and the ends of its value, and where the tags and lengths are."""
    fields, framing = [], list[int]()
    end = 0
    while end < len(message):
        tag, start = _read_varint(message, end)
        if tag & 7 == _LENGTH_DELIMITED:
            size, start = _read_varint(message, start)
        elif tag & 7 == _VARINT:
            size = _read_varint(message, start)[1] - start
        else:
            size = _FIXED_SIZES[tag & 7]
        framing += range(end, start)
        end = start + size
        fields.append((tag >> 3, start, end))
    return fields, framing


def read_fields(
    messages: Sequence[bytes],
) -> Iterator[tuple[int, NDArray[np.intp], NDArray[np.uint8]]]:
    """Yields a field's number, some messages that have it, and its bytes in a row for each.

    Messages that have the same fields in the same places are read together, so a field of whole
    numbers must be of one size, as booleans are.
    """
    data = b"".join(messages)
    lengths = np.fromiter(map(len, messages), np.intp, len(messages))
    starts = lengths.cumsum() - lengths
    while lengths.size and lengths[first := int(lengths.argmax())]:
        size = len(messages[first])
        fields, framing = _layout(messages[first])
        rows = (lengths == size).nonzero()[0]
        windows: NDArray[np.uint8] = np.ndarray(
            (len(data) - size + 1, size), np.uint8, data, strides=(1, 1)
        )
        matrix = windows[starts[rows]]
        frames = matrix.take(framing, axis=1)
        if frames.tobytes() != frames[0].tobytes() * len(rows):
            alike = (frames == frames[0]).all(axis=1)
            rows, matrix = rows[alike], matrix[alike]
        lengths[rows] = 0
        for number, start, end in fields:
            yield number, rows, matrix[:, start:end]
