"""Times default training against NumPy, each on one core. Arguments choose problems by name."""

import sys
import time
import warnings
from pathlib import Path

import kerneltd
import numpy as np
from numpy_peers import Array
from support import running_server
from textbook_problems import RACES, Race

# Below this, errors are those of rounding and of the reference.
LEAST_ERROR = 1e-7
ONE_CORE = "--workers=1"


def error_of(values: Array, reference: Array) -> float:
    return float(np.abs(values - reference).max() / np.sqrt(np.mean(reference**2)))


def time_peer(race: Race, reference: Array, error: float) -> tuple[float, float]:
    """The seconds and the error of the least effort that matches `error`, or else of the most."""
    for effort in range(race.efforts - 1):
        start = time.process_time()
        reached = error_of(race.peer(effort), reference)
        seconds = time.process_time() - start
        if reached <= max(error, LEAST_ERROR):
            break
    return seconds, reached


def peak_megabytes(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def run(name: str, race: Race) -> None:
    with running_server(ONE_CORE) as server, kerneltd.Client(server.address) as client:
        model = client.train("race", {"markov": race.markov}, progress=False)
        seconds, peak = model.summary["training_seconds"], peak_megabytes(server.process.pid)
        values, size = model.evaluate(np.array(race.states)).value, len(model.export()) / 1e6
    reference = race.peer(race.efforts - 1)
    error = error_of(values.ravel(), reference)
    peer_seconds, peer_error = time_peer(race, reference, error)
    print(
        f"{name:24}{1e3 * seconds:9.1f}{error:8.0e}{size:10.2f}{peak:9.0f}"
        f"{1e3 * peer_seconds:10.1f}{peer_error:8.0e}{peer_seconds / seconds:10.2f}",
        flush=True,
    )


def main() -> None:
    warnings.filterwarnings("ignore", "the model missed its tolerance")
    print(f"{'':24}{'ms':>9}{'error':>8}{'model MB':>10}{'peak MB':>9}", end="")
    print(f"{'NumPy ms':>10}{'error':>8}{'speed-up':>10}")
    for name in sys.argv[1:] or RACES:
        try:
            run(name, RACES[name]())
        except kerneltd.Error as error:
            print(f"{name:24}failed: {error.message}", flush=True)


if __name__ == "__main__":
    main()
