"""Queries on one stored version of a model."""

import dataclasses
import functools
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._api import GREEK_FIELDS, Message, greek_values, new, optional, to_dict
from ._connection import Connection
from ._errors import Error, InvalidArgument, OutOfRange, error_for
from ._inputs.arrays import BOOL, DOUBLE, joined, joined_actions
from ._inputs.columns import Ignored, Renames
from ._inputs.spots import read_spots
from ._inputs.tables import Floats, Table, as_rows, floats, row_labels
from ._inputs.times import Time, time_fields
from ._regions import ExerciseRegions, read_regions
from ._results import Evaluation, Prices, joined_prices
from ._simulation import Simulation, read_simulation
from ._steps import joined_evaluations, row_steps

# Well inside the server's limits, and large enough that the calls' own cost does not show.
NUMBERS_PER_CALL = 1 << 16

_ASSET_AXES = {"delta": 1, "gamma": 1, "vega": 1, "cross_gamma": 2}


def _with_variances(
    rows: Floats, shape: tuple[int, ...], variances: Any
) -> tuple[Floats, tuple[int, ...]]:
    """Broadcasts rows of spots against variances, which become their last column."""
    given = floats(variances, "variances")
    try:
        indexes, given = np.broadcast_arrays(np.arange(len(rows)).reshape(shape), given)
    except ValueError:
        raise InvalidArgument(f"variances: the shape {given.shape} does not fit {shape}") from None
    return np.column_stack([rows[indexes.ravel()], given.ravel()]), given.shape


class Model:
    """One version of a stored model, from Client.model or from training. Thread-safe.

    It keeps answering from that version when a newer one is trained.
    """

    def __init__(self, connection: Connection, description: Message) -> None:
        self._connection = connection
        self._description = description
        self.name: str = description.name
        self.version: int = description.version

    def __repr__(self) -> str:
        return f"<kerneltd.Model {self.name!r} version {self.version}>"

    @functools.cached_property
    def state_names(self) -> list[str]:
        """Empty for an option."""
        markov, recorded = self._description.markov, self._description.recorded
        return [*(variable.name for variable in markov.state), *recorded.state_names]

    @property
    def asset_names(self) -> list[str]:
        """In the order of a basket's spots and Greeks. Empty if the assets have no names."""
        return [asset.name for asset in self._description.option.market.assets if asset.name]

    @functools.cached_property
    def _spot_names(self) -> list[str]:
        assets = len(self._description.option.market.assets)
        return [f"spot_{i + 1}" for i in range(assets)] if assets > 1 else ["spot"]

    @functools.cached_property
    def description(self) -> dict[str, Any]:
        """The API's Model message in its JSON form: the problem, the summary and so on."""
        return to_dict(self._description)

    @property
    def summary(self) -> dict[str, Any]:
        """How training went: `price`, `price_interval`, `error_estimate` and so on."""
        return dict(self.description.get("summary", {}))

    @property
    def exercise_years(self) -> Floats:
        return np.array(self._description.exercise_years)

    @property
    def trained_region(self) -> Floats:
        """The lowest and highest value answered at time zero, a row for each variable or asset."""
        return np.array([(range_.low, range_.high) for range_ in self._description.trained_region])

    def price(
        self,
        spots: ArrayLike | Table | None = None,
        *,
        at: Time | None = None,
        exercise_index: int | None = None,
        variances: ArrayLike | None = None,
        greeks: str | Iterable[str] = (),
        approximate: bool = False,
        columns: Renames = None,
        ignore: Ignored = (),
    ) -> Prices:
        """Prices an option, by default at the spots it was trained at.

        `spots` may have any shape; for a basket its last axis runs over the assets. A table needs
        the column `spot`, and may have `at`. A basket's table or Series is matched by label: the
        `asset_names`, or `spot_1`, `spot_2` and so on. `columns` and `ignore` are as in
        Client.price_chain. `at` is years, a date, "today" or "now", and is required if the model
        has a valuation date. `greeks` holds any of "delta", "gamma", "theta", "vega", "rho",
        "cross_gamma" and "correlation", or is "all" for the first five. With `approximate` a
        sampled model answers from its fitted kernels, much faster and less closely.
        Under Heston, `variances`, or a table's `variance`, is broadcast over the spots.
        """
        if self.state_names:
            raise InvalidArgument(f"{self.name!r} is not an option; use evaluate")
        if spots is None:
            trained = [asset.spot for asset in self._description.option.market.assets]
            spots = trained if len(trained) > 1 else trained[0]
        request = new("PriceRequest", model=self.name, version=self.version)
        request.approximate = approximate
        if at is not None:
            if exercise_index is not None:
                raise InvalidArgument("give at or exercise_index, not both")
            # A model that counts in timestamps has no use for a plain date.
            valued = self._description.option.market.valuation_date
            timed = isinstance(at, str) and at == "today" and ":" in valued
            request.MergeFrom(new("PriceRequest", at=time_fields("now" if timed else at)))
        elif exercise_index is not None:
            request.exercise_index = exercise_index
        names = greek_values(greeks)
        if names:
            request.MergeFrom(new("PriceRequest", greeks=names))

        market = self._description.option.market
        matched, times, listed = read_spots(spots, market, self._spot_names, columns, ignore)
        rows, shape = as_rows(matched, self._spot_names)
        if listed is not None and variances is not None:
            raise InvalidArgument("give variances or a column of them, not both")
        if listed is not None or variances is not None:
            rows, shape = _with_variances(rows, shape, listed if variances is None else variances)
        if times is None or not len(rows):
            return self._price(request, names, rows, shape, row_labels(spots, shape))
        if len(shape) > 1:
            raise InvalidArgument("at: with a time for each row, the spots must be one column")
        rows = np.broadcast_to(rows, (len(times), rows.shape[1]))
        prices = self._price_at_times(request, names, rows, times)
        return dataclasses.replace(prices, _labels=row_labels(spots, (len(times),)))

    def _price_at_times(
        self, request: Message, greeks: list[str], rows: Floats, times: list[dict[str, Any] | None]
    ) -> Prices:
        """A row with no time takes that of `request`."""
        groups: dict[Any, list[int]] = {}
        for row, time in enumerate(times):
            groups.setdefault(time and tuple(time.items()), []).append(row)
        if None in groups and not request.WhichOneof("when"):
            raise InvalidArgument("at: fill it, or pass at=", row=groups[None][0])
        parts = []
        for time, group in groups.items():
            timed = new("PriceRequest")
            timed.CopyFrom(request)
            if time:
                timed.at.CopyFrom(new("Time", **dict(time)))
            try:
                parts.append(self._price(timed, greeks, rows[group], (len(group),), None))
            except (InvalidArgument, OutOfRange) as error:
                row = group[error.row or 0]
                raise error_for(error.code, f"row {row}: {error.message}", row) from None
        return joined_prices(parts, np.argsort(np.concatenate(list(groups.values()))))

    def _price(
        self, request: Message, greeks: list[str], rows: Floats, shape: tuple[int, ...], labels: Any
    ) -> Prices:
        """`rows` holds the spots, and then perhaps a variance."""
        assets = len(self._spot_names)
        variances = {"variances": rows[:, assets]} if rows.shape[1] > assets else {}
        rows = rows[:, :assets]
        replies = self._ask("Price", request, "spots", rows, **variances)
        first = replies[0]
        # With no spots, the server answers for those that the model was trained at.
        replies = replies if len(rows) else []
        prices = Prices(
            first.version,
            first.years,
            first.exercisable,
            first.next_exercise_index,
            optional(max(replies or [first], key=attrgetter("error_estimate")), "error_estimate"),
            labels,
            joined(replies, "price", DOUBLE, shape),
            joined(replies, "continuation", DOUBLE, shape),
            joined(replies, "intrinsic", DOUBLE, shape),
            joined(replies, "exercise", BOOL, shape),
        )
        for name in greeks:
            field = GREEK_FIELDS[name]
            asset_axes = _ASSET_AXES.get(field, 0) if rows.shape[1] > 1 else 0
            greek_shape = shape + (rows.shape[1],) * asset_axes
            setattr(prices, field, joined(replies, field, DOUBLE, greek_shape))
        return prices

    def evaluate(
        self,
        states: ArrayLike | Table,
        *,
        step: int = 0,
        action_values: bool = False,
        gradient: bool = False,
    ) -> Evaluation:
        """Returns values, and the best actions and controls, from a Markov or recorded model.

        With several state variables, the last axis of `states` runs over them. A table needs a
        column for each, by name. With a horizon it may also have `step` or `t`, whose blanks the
        argument `step` fills.
        """
        if not self.state_names:
            raise InvalidArgument(f"{self.name!r} is an option; use price")
        rows, shape = as_rows(states, self.state_names)
        labels = row_labels(states, shape)
        has_horizon = self._description.markov.horizon > 0
        steps = row_steps(states, self.state_names, step, len(rows)) if has_horizon else None
        extras = {"include_action_values": action_values, "include_gradient": gradient}
        if steps is None:
            return self._evaluate(rows, step, extras, shape, labels)
        groups = {int(each): np.flatnonzero(steps == each) for each in np.unique(steps)}
        parts = [
            self._evaluate(rows[group], each, extras, group.shape, labels)
            for each, group in groups.items()
        ]
        return joined_evaluations(parts, np.concatenate(list(groups.values())), shape)

    def _evaluate(
        self, rows: Floats, step: int, extras: dict[str, bool], shape: tuple[int, ...], labels: Any
    ) -> Evaluation:
        request = new("EvaluateRequest", model=self.name, version=self.version, step=step, **extras)
        replies = self._ask("Evaluate", request, "states", rows)
        names, controls = list(replies[0].action_names), list(replies[0].control_names)

        def each_of(field: str, width: int, asked: bool = True) -> Any:
            return joined(replies, field, DOUBLE, (*shape, width)) if width and asked else None

        return Evaluation(
            self.version,
            optional(replies[0], "error_estimate"),
            labels,
            joined(replies, "value", DOUBLE, shape),
            names,
            joined_actions(replies).reshape(shape)[()] if names else None,
            each_of("action_values", len(names), request.include_action_values),
            controls,
            each_of("controls", len(controls)),
            self.state_names,
            each_of("gradient", len(self.state_names), request.include_gradient),
            optional(replies[0], "gain"),
        )

    def simulate(
        self,
        states: ArrayLike | Table,
        *,
        step: int = 0,
        steps: int | None = None,
        paths: int | None = None,
        seed: int = 0,
        kept_paths: int = 0,
        returns: bool = False,
    ) -> Simulation:
        """Runs a Markov model's policy from `states`, as in `evaluate`, and says what it earns.

        From each state go `paths` paths, by default 1,000, or 1 with no noise. They start at `step`
        and take at most `steps`, by default until the rest hardly counts. The first `kept_paths` of
        each state come back whole, and with `returns` so does every path's return.
        """
        problem = self._description.markov
        if not self._description.HasField("markov"):
            raise InvalidArgument(
                f"{self.name!r} is not a Markov problem, whose formulas a simulation needs"
            )
        rows, shape = as_rows(states, self.state_names)
        if problem.horizon and row_steps(states, self.state_names, step, len(rows)) is not None:
            raise InvalidArgument("all paths start at one step: drop that column, and pass step=")
        request = new(
            "SimulateRequest", model=self.name, version=self.version, states=rows.tobytes(),
            step=step, steps=steps, paths=paths, seed=seed, kept_paths=kept_paths,
            include_returns=returns,
        )
        reply = self._connection.call("Simulate", request)
        return read_simulation(request, reply, problem, shape, row_labels(states, shape))

    def exercise_regions(self, variance: float | None = None) -> ExerciseRegions:
        """Returns the spots at which a one-asset option should be exercised.

        Under Heston they are for `variance`, by default the one that it was trained at.
        """
        request = new(
            "ExerciseRegionsRequest", model=self.name, version=self.version, variance=variance
        )
        return read_regions(self._connection.call("GetExerciseRegions", request))

    def export(self) -> bytes:
        """Returns a model file, for Client.import_model."""
        request = new("ModelRequest", model=self.name, version=self.version)
        chunks = self._connection.retry(
            lambda timeout: list(self._connection.stream("ExportModel", request, timeout))
        )
        return b"".join(chunk.data for chunk in chunks)

    def _ask(
        self, method: str, request: Message, field: str, rows: Floats, **more: Floats
    ) -> list[Message]:
        """Sends `rows` as the request's `field`, in as many calls as they need and at least one."""
        replies = []
        most = max(NUMBERS_PER_CALL // rows.shape[1], 1)
        for start in range(0, max(len(rows), 1), most):
            for name, values in ({field: rows} | more).items():
                setattr(request, name, values[start:start + most].tobytes())
            try:
                replies.append(self._connection.call(method, request))
            except Error as error:
                if start == 0:
                    raise
                message = f"counting from row {start}: {error.message}"
                row = None if error.row is None else start + error.row
                raise error_for(error.code, message, row) from None
        return replies
