"""The parameters of a smile, and what a calibration finds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ._api import Message, optional
from ._errors import InvalidArgument


class Heston(NamedTuple):
    """A variance v that follows dv = kappa (theta - v) dt + xi sqrt(v) dW.

    The fields are today's v, kappa, theta, xi, and the correlation of W with the spot's own noise.
    """

    variance: float
    mean_reversion: float
    long_run_variance: float
    volatility_of_variance: float
    correlation: float


class Jumps(NamedTuple):
    """`intensity` times a year on average, the log of the spot moves by a normal amount."""

    intensity: float
    log_mean: float
    log_deviation: float


HestonLike = Heston | Mapping[str, float] | None
JumpsLike = Jumps | Mapping[str, float] | None


class Calibration(NamedTuple):
    """A fitted model. What it does not have is None."""

    volatility: float | None
    heston: Heston | None
    jumps: Jumps | None
    # How many quotes were fitted, and the root mean square of their errors in volatility points.
    quotes: int
    rms_error_points: float
    converged: bool

    @property
    def parameters(self) -> dict[str, Any]:
        """Keyword arguments for `option`, Client.train_option and Client.price_chain."""
        given = dict(volatility=self.volatility, heston=self.heston, jumps=self.jumps)
        return {name: value for name, value in given.items() if value is not None}


def smile_fields(kind: type[Heston] | type[Jumps], given: Any) -> dict[str, float] | None:
    """`given` is None, has the fields by name, or lists them in order, as a cell's text may."""
    if given is None:
        return None
    try:
        if isinstance(given, str):
            given = given.replace(";", ",").replace("|", ",").split(",")
        parameters = kind(**given) if hasattr(given, "keys") else kind(*given)
        return dict(zip(kind._fields, map(float, parameters)))
    except (TypeError, ValueError):
        raise InvalidArgument(
            f"{kind.__name__.lower()}: give the numbers {', '.join(kind._fields)}, not {given!r}"
        ) from None


def calibration_of(message: Message) -> Calibration:
    def part(kind: Any) -> Any:
        name = kind.__name__.lower()
        values = (getattr(getattr(message, name), field) for field in kind._fields)
        return kind(*values) if message.HasField(name) else None

    return Calibration(
        optional(message, "volatility"), part(Heston), part(Jumps), message.quotes,
        100 * message.rms_error, message.converged,
    )
