"""Stacks a chain that has a call and a put side by side in each row, as ktd does."""

from collections.abc import Mapping
from typing import Any

from .._inputs.columns import column_names
from .._inputs.tables import cell_list, heading_key

# What marks a call's heading and a put's, at either end.
_MARKS = (("calls", "puts"), ("call", "put"), ("ce", "pe"), ("c", "p"))
# Columns are paired only if that gives the rows one of these.
_QUOTES = {"bid", "ask", "last_price", "market_price", "volatility", "symbol"}


def _marked_partner(key: str, keys: list[str]) -> tuple[str, int] | None:
    """Returns what is left of a call's heading without its mark, and the put's column."""
    for call, put in _MARKS:
        if key.startswith(call) and put + (rest := key.removeprefix(call)) in keys:
            return rest, keys.index(put + rest)
        if key.endswith(call) and (rest := key.removesuffix(call)) + put in keys:
            return rest, keys.index(rest + put)
    return None


def _pairs(headings: list[Any], strike: int) -> list[tuple[Any, int, int]]:
    """Returns the new heading, the call's column and the put's."""
    keys = [heading_key(heading) for heading in headings]
    # pandas tells a second Bid from the first as Bid.1.
    twins = [heading_key(str(heading).removesuffix(".1")) for heading in headings]
    puts_first = "calls" in keys and "puts" in keys[:keys.index("calls")]
    pairs = []
    for column, key in enumerate(keys):
        if marked := _marked_partner(key, keys):
            pairs.append((marked[0], column, marked[1]))
        elif key and column < strike and key in twins[strike + 1:]:
            twin = twins.index(key, strike + 1)
            left, right = (twin, column) if puts_first else (column, twin)
            pairs.append((headings[column], left, right))
    return pairs


def _bare_heading(cells: list[Any]) -> str:
    """Columns headed just Calls and Puts hold either prices or symbols."""
    first = next((cell for cell in cells if cell is not None), "")
    return "symbol" if any(map(str.isalpha, str(first)[:2])) else "last_price"


def stack_calls_and_puts(
    items: list[tuple[Any, Any]], renames: Mapping[str, Any]
) -> list[tuple[Any, Any]] | None:
    """Returns columns in which each call is followed by its put, or None for any other table."""

    def names_of(headings: list[Any]) -> list[str]:
        ours = {heading_key(theirs): name for name, theirs in renames.items()}
        chosen = {i: ours[key] for i, key in enumerate(map(heading_key, headings)) if key in ours}
        return column_names(headings, "chain", chosen)

    headings = [heading for heading, _ in items]
    names = names_of(headings)
    if "strike" not in names or "right" in names:
        return None
    stacked = {column: (heading, column, column) for column, heading in enumerate(headings)}
    for heading, call, put in _pairs(headings, names.index("strike")):
        stacked.pop(put, None)
        stacked[call] = (heading or _bare_heading(cell_list(items[call][1]) or []), call, put)
    new_names = names_of([heading for heading, _, _ in stacked.values()])
    if not any(
        n in _QUOTES and call != put for n, (_, call, put) in zip(new_names, stacked.values())
    ):
        return None

    def interleave(call: int, put: int) -> Any:
        calls, puts = cell_list(items[call][1]), cell_list(items[put][1])
        if calls is None or puts is None:
            return items[call][1] if call == put else [items[call][1], items[put][1]]
        return [cell for pair in zip(calls, puts, strict=True) for cell in pair]

    return [(heading, interleave(call, put)) for heading, call, put in stacked.values()]
