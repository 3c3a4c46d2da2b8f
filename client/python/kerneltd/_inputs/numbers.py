"""Numbers that reach Python as text, read by ktd's rules."""

import re
from collections.abc import Iterable
from typing import Any

from .._errors import InvalidArgument

_AROUND = "$€£¥ \u00a0"
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '\u00a0\u202f])\d{3}(?:\1\d{3})*")
_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def _undress(text: str) -> tuple[str, bool, bool]:
    """Returns the digits, and whether the number is negative and a percentage."""
    text = text.strip(_AROUND)
    bracketed = text[:1] + text[-1:] == "()"
    negative = bracketed or text.startswith(("-", "\u2212"))
    text = text[1:-1] if bracketed else text[1:] if negative else text.removeprefix("+")
    return text.removesuffix("%").strip(_AROUND), negative, text.endswith("%")


def _plain(digits: str, mark: str) -> str | None:
    """Returns digits whose decimal mark is `mark` as programs write them, or None."""
    whole, found, fraction = digits.partition(mark)
    if grouped := _GROUPED.fullmatch(whole):
        whole = whole.replace(grouped[1], "")
    plain = f"{whole}.{fraction}" if found else whole
    return plain if "." not in whole and _PLAIN.fullmatch(plain) else None


def _mark_shown(digits: str) -> str | None:
    """Returns the decimal mark that only these digits can have, as 0,2 and 1,234.5 do."""
    marks = [mark for mark in ".," if _plain(digits, mark)]
    return marks[0] if len(marks) == 1 else None


def decimal_mark(decimal: str | None, cells: Iterable[Any]) -> str | None:
    """Returns the mark that `decimal` names, or else the one that `cells` show, or None."""
    if decimal is not None:
        if decimal not in ("point", "comma"):
            raise InvalidArgument(f"decimal: {decimal!r} is not 'point' or 'comma'")
        return "." if decimal == "point" else ","
    cells = list(cells)
    texts = {cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)}
    if shown := {_mark_shown(_undress(text)[0]) for text in texts} - {None}:
        return shown.pop() if len(shown) == 1 else None
    # Whatever read the fractions would have read 1,234 too, had commas been its mark.
    return "." if any(isinstance(c, float) and not c.is_integer() for c in cells) else None


def number(cell: Any, mark: str | None = None) -> float:
    """Reads a number, or text such as 0,2 or 20% or $1,234.50 or (0.2)."""
    if not isinstance(cell, str):
        try:
            return float(cell)
        except (TypeError, ValueError):
            raise InvalidArgument(f"{cell!r} is not a number") from None
    digits, negative, percent = _undress(cell)
    mark = mark or _mark_shown(digits)
    if mark is None and "," in digits and _plain(digits, ","):
        raise InvalidArgument(
            f"{cell!r} is ambiguous: the mark may be a decimal one or a thousands separator; pass "
            "decimal='point' or decimal='comma'"
        )
    plain = _plain(digits, mark or ".")
    if plain is None:
        raise InvalidArgument(f"{cell!r} is not a number")
    # Moving the point in the text makes 12.3% the very number that 0.123 is; dividing may not.
    figure, _, exponent = plain.lower().partition("e")
    return float(f"{'-' * negative}{figure}e{int(exponent or 0) - 2 * percent}")


def amount(cell: Any, mark: str | None = None) -> float:
    """The same without percentages: a strike of 95% means a share of the spot."""
    if isinstance(cell, str) and "%" in cell:
        raise InvalidArgument(f"{cell!r} is a percentage; give the amount itself")
    return number(cell, mark)
