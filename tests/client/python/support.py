"""Starts the real server and runs the real programs."""

import contextlib
import csv
import math
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import NormalDist
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("BUILD_DIRECTORY", ROOT / "build"))

# The Bermudan put of Fang and Oosterlee (2009), and its price.
PUT = dict(right="put", strike=110, expiry=1, exercise_count=10, spot=100, rate=0.1, volatility=0.2)
PUT_PRICE = 10.479520123

# The caller's own settings must not point a test at some other server.
for variable in [name for name in os.environ if name.startswith("KTD_")]:
    del os.environ[variable]


def flags(fields):
    return [f"--{name}={value}" for name, value in fields.items()]


def table(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def black_scholes(right, spot, strike, rate, volatility, years, dividend_yield=0):
    sign, deviation = (1 if right == "call" else -1), volatility * math.sqrt(years)
    forward = spot * math.exp((rate - dividend_yield) * years)
    d = math.log(forward / strike) / deviation + deviation / 2
    cdf = NormalDist().cdf
    undiscounted = forward * cdf(sign * d) - strike * cdf(sign * (d - deviation))
    return sign * undiscounted * math.exp(-rate * years)


def run(*command, env=None, check=True, **options):
    result = subprocess.run(
        [str(word) for word in command],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        **options,
    )
    assert not check or result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result


@contextlib.contextmanager
def running_server(*more, program=BUILD / "bin/ktd-server", listen="127.0.0.1:0", store=None):
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        command = [program, f"--listen={listen}", f"--store={store or scratch}", *more]
        with log.open("w") as output:
            process = subprocess.Popen([*command, "--training_niceness=0"], stderr=output)
        try:
            deadline = time.monotonic() + 60
            while not (ready := re.search(r"listening on ([\d.:]+)\s", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.005)
            http = re.search(r"HTTP on ([\d.:]+)", log.read_text())
            yield SimpleNamespace(address=ready[1], http_address=http and http[1], process=process)
        finally:
            process.kill()
            process.wait()


def code_blocks(page):
    """Yields the marker (a comment on the line before), language and text of each fenced block."""
    pattern = r"^(?:<!-- ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```"
    yield from re.findall(pattern, Path(page).read_text(), re.MULTILINE | re.DOTALL)
