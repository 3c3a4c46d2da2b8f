"""Training jobs."""

import contextlib
import math
import time
import warnings
from collections.abc import Iterator
from typing import Any

from ._api import Message, new, to_dict
from ._connection import RETRY_PAUSE_SECONDS, Connection
from ._errors import CODE_NAMES, Error, error_for
from ._model import Model
from ._progress import ProgressLine

# Long enough for a server to restart, or for another replica to take its jobs over.
_LONGEST_OUTAGE_SECONDS = 60


def _warn_if_tolerance_missed(summary: Message) -> None:
    tolerance = summary.options.tolerance
    if not 0 < tolerance < summary.error_estimate:
        return
    facts = to_dict(summary)
    missed = (
        f"the model missed its tolerance: its error is about {summary.error_estimate:.2g}, not"
        f" {tolerance:.2g}"
    )
    if summary.HasField("value_scale"):
        timed_out = facts["termination"] == "TERMINATION_TIME_LIMIT"
        samples = summary.options.samples
        more = "a longer time limit" if timed_out else f"more samples than {samples}"
        warnings.warn(
            f"{missed}, in values of about {summary.value_scale:.3g}. For less, give {more},"
            " or narrow the state's min and max",
            stacklevel=3,
        )
    elif (
        facts["options"]["method"] == "METHOD_EXPECTED_TD"
        and facts["termination"] != "TERMINATION_CONVERGED"
    ):
        warnings.warn(missed, stacklevel=3)


class Job:
    """A training job, as the server last described it."""

    def __init__(self, connection: Connection, message: Message) -> None:
        self._connection = connection
        self._message = message
        self.id: str = message.id
        self.model: str = message.model
        self.version: int = message.version

    def __repr__(self) -> str:
        return f"<kerneltd.Job {self.id} for {self.model!r} version {self.version}: {self.state}>"

    @property
    def description(self) -> dict[str, Any]:
        """The API's Job message in its JSON form."""
        return to_dict(self._message)

    @property
    def state(self) -> str:
        """One of "queued", "running", "succeeded", "failed" and "cancelled"."""
        states = self._message.DESCRIPTOR.fields_by_name["state"].enum_type.values_by_number
        return str(states[self._message.state].name).removeprefix("JOB_STATE_").lower()

    def refresh(self) -> "Job":
        self._message = self._connection.call("GetJob", new("JobRequest", id=self.id))
        return self

    def cancel(self) -> "Job":
        """A job that has ended stays as it is."""
        self._message = self._connection.call("CancelJob", new("JobRequest", id=self.id))
        return self

    def wait(self, *, timeout: float | None = None, progress: bool | None = None) -> Model:
        """Returns the trained model, or raises the error that ended the job.

        Outlasts a restart of the server. A timeout or an interrupt leaves the job running. The
        progress bar shows by default in a terminal or a notebook.
        """
        with ProgressLine(progress) as line:
            for self._message in self._updates(math.inf if timeout is None else timeout):
                self._show(line)
        if self.state == "failed":
            raise error_for(CODE_NAMES[self._message.error.code], self._message.error.message)
        if self.state == "cancelled":
            raise Error(f"job {self.id} was cancelled", "CANCELLED")
        _warn_if_tolerance_missed(self._message.summary)
        request = new("ModelRequest", model=self.model, version=self.version)
        return Model(self._connection, self._connection.call("GetModel", request))

    def _updates(self, timeout: float) -> Iterator[Message]:
        """The caller keeps each update, and the last is of a job that has ended."""
        request = new("JobRequest", id=self.id)
        deadline = time.monotonic() + timeout
        give_up = time.monotonic() + _LONGEST_OUTAGE_SECONDS
        while self.state in ("queued", "running"):
            left = deadline - time.monotonic()
            if left <= 0:
                message = f"job {self.id} is still {self.state} after {timeout} s"
                raise Error(message, "DEADLINE_EXCEEDED")
            # Watching in spells notices a server that has gone silent.
            watch = self._connection.stream("WatchJob", request, min(left, _LONGEST_OUTAGE_SECONDS))
            answered = False
            try:
                with contextlib.closing(watch):
                    for update in watch:
                        answered = True
                        yield update
            except Error as error:
                if answered:
                    give_up = time.monotonic() + _LONGEST_OUTAGE_SECONDS
                interrupted = error.code in ("UNAVAILABLE", "DEADLINE_EXCEEDED")
                if not interrupted or time.monotonic() > give_up:
                    raise
                time.sleep(RETRY_PAUSE_SECONDS)

    def _show(self, line: ProgressLine) -> None:
        progress, note = self._message.progress, self.state
        if progress.HasField("error_estimate"):
            note += f", error {progress.error_estimate:.2g}"
        line.show(self.model, 1 if self.state == "succeeded" else progress.fraction_done, note)
