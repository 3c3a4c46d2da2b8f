"""A progress bar on standard error."""

import sys

_BAR_WIDTH = 30


class ProgressLine:
    """Shows if `wanted`, or by default in a terminal or a notebook. Leaving it ends the line."""

    def __init__(self, wanted: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._shows = is_watched if wanted is None else wanted
        self._line = ""

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._line:
            print(file=sys.stderr)

    def show(self, label: str, done: float, note: str) -> None:
        if self._shows:
            bar = f"{'#' * int(done * _BAR_WIDTH):{_BAR_WIDTH}}"
            self._line = f"{label} [{bar}] {done:4.0%} {note}".ljust(len(self._line))
            print("\r" + self._line, end="", file=sys.stderr, flush=True)
