"""Gives a table's columns the names that readers know them by, as ktd does."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

from .._errors import InvalidArgument
from .tables import Table, cell_list, heading_key, is_blank

# Our name for each of the user's columns that needs one, and the columns to pass over.
Renames = Mapping[str, Any] | None
Ignored = str | Iterable[Any]


@functools.cache
def _section(kind: str) -> str:
    text = re.sub(r"(?m)^#.*", "", (files("kerneltd") / "usual_names.txt").read_text())
    return text.partition(f"[{kind}]")[2].partition("\n[")[0]


@functools.cache
def usual_names(kind: str) -> dict[str, list[str]]:
    """Returns one section of usual_names.txt, which says what it means."""
    lines = re.findall(r"(?m)^(\w+):(.*(?:\n .*)*)", _section(kind))
    return {name: headings.split() for name, headings in lines}


@dataclasses.dataclass
class NamedTable:
    """A table's columns by name. Those passed over are left out."""

    cells: dict[str, Any]
    # The user's heading for each name.
    headings: dict[str, Any]


def table_items(table: Table) -> list[tuple[Any, Any]]:
    """Returns the heading and the cells of each column, even if two headings are the same.

    The named levels of a DataFrame's index come last, since its file would have them as columns.
    """
    items = list(table.items() if hasattr(table, "items") else ((key, table[key]) for key in table))
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        for level, name in enumerate(table.index.names):
            if name is not None and name not in table.columns:
                items.append((name, table.index.get_level_values(level)))
    return items


def _chosen_names(
    headings: Sequence[Any], columns: Renames, ignore: Ignored, known: Sequence[str] | None
) -> dict[int, str]:
    choices = [("columns", name, heading) for name, heading in (columns or {}).items()]
    choices += [("ignore", "", one) for one in ([ignore] if isinstance(ignore, str) else ignore)]
    chosen: dict[int, str] = {}
    for argument, name, heading in choices:
        if name and known is not None and name not in known:
            raise InvalidArgument(f"columns: {name!r} is not a column of ours: {list(known)}")
        found = [i for i, other in enumerate(headings) if other == heading] or [
            i for i, other in enumerate(headings) if heading_key(other) == heading_key(heading)
        ]
        if not found:
            raise InvalidArgument(f"{argument}: {heading!r} is not among the columns: {headings}")
        if chosen.keys() & found:
            raise InvalidArgument(f"{heading!r} is named twice by columns and ignore")
        chosen |= dict.fromkeys(found, name)
    return chosen


@functools.cache
def _spellings(kind: str) -> dict[str, list[tuple[int, str]]]:
    """Returns our names that each heading_key may stand for, with its rank: the lowest is best."""
    units = ["", *_section("units").split()]
    spellings: dict[str, list[tuple[int, str]]] = {}
    ranks = itertools.count()
    for name, usual in usual_names(kind).items():
        headings = [] if name == "refused" else usual if name in usual else [name, *usual]
        for key, unit in itertools.product(map(heading_key, headings), units):
            spellings.setdefault(key + unit, []).append((next(ranks), name))
    return spellings


def column_names(headings: Sequence[Any], kind: str, chosen: Mapping[int, str]) -> list[str]:
    """Returns a name for each heading, or "" if it is passed over. `chosen` goes by position."""
    given = dict(chosen)
    keys = [heading_key(heading) for heading in headings]
    spellings = _spellings(kind)
    claims = sorted((*claim, i) for i, key in enumerate(keys) for claim in spellings.get(key, ()))
    # The key of the heading that won each name. Twins both get it, and are then refused.
    winners: dict[str, str | None] = dict.fromkeys(chosen.values())
    for _, name, column in claims:
        if column not in given and winners.setdefault(name, keys[column]) == keys[column]:
            given[column] = name
    taken = {heading_key(name) for name in given.values()}
    return [given.get(i, "" if key in taken else str(headings[i])) for i, key in enumerate(keys)]


def _is_refused(name: str, kind: str) -> bool:
    key = heading_key(name).replace("%", "")
    words = map(heading_key, usual_names(kind).get("refused", ()))
    return any(word[1:] in key if word[0] == "*" else word == key for word in words)


def _is_filled(values: Any) -> bool:
    cells = cell_list(values)
    return not all(map(is_blank, [values] if cells is None else cells))


def name_columns(
    items: Sequence[tuple[Any, Any]],
    kind: str,
    columns: Renames = None,
    ignore: Ignored = (),
    also: Sequence[str] | None = (),
) -> NamedTable:
    """Names the `table_items` of a table of this kind, and refuses what that kind refuses.

    `also` holds the names that the reader knows besides those of the kind. None allows any.
    """
    known = [name for name in (*usual_names(kind), *(also or ())) if name != "refused"]
    headings = [heading for heading, _ in items]
    chosen = _chosen_names(headings, columns, ignore, None if also is None else known)
    table = NamedTable({}, {})
    for name, (heading, cells) in zip(column_names(headings, kind, chosen), items):
        if name in table.cells and (also is None or name in known):
            raise InvalidArgument(f"{name!r} names two columns; remove or rename one")
        if name not in known and _is_refused(name, kind) and _is_filled(cells):
            raise InvalidArgument(
                f"column {heading!r} would change the answer, but cannot be honoured here; to go "
                f"on without it, pass ignore=[{heading!r}]"
            )
        if name:
            table.cells[name], table.headings[name] = cells, heading
    return table
