"""Neither client waits on for a server that is stuck or gone."""

import contextlib
import os
import signal
import sqlite3
import time

import kerneltd
import pytest
from support import BUILD, PUT, flags, run, running_server


@pytest.fixture
def locked(tmp_path):
    """A server whose every write fails, after waiting two seconds for another program's lock."""
    with running_server(store=tmp_path) as server:
        with contextlib.closing(sqlite3.connect(tmp_path / "kerneltd.db", timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield server


def test_ktds_timeout_covers_its_retries(locked):
    words = ["--address", locked.address, "--timeout=5", "train", "put", *flags(PUT)]
    assert run(BUILD / "bin/ktd", *words, check=False, timeout=25).returncode == 4


def test_pythons_timeout_covers_its_retries(locked):
    start = time.monotonic()
    with kerneltd.Client(locked.address, timeout=8, retry_for=600) as client:
        with pytest.raises(kerneltd.Error, match="database is locked"):
            client.submit("put", kerneltd.option(**PUT))
    assert time.monotonic() - start < 30


def test_keepalive_ends_calls_to_a_frozen_server():
    with running_server() as server:
        client = kerneltd.Client(server.address, timeout=120, retry_for=0)
        model = client.train_option("put", **PUT)
        server.process.send_signal(signal.SIGSTOP)
        # Its threads go on answering until the one that has the signal gets a core.
        os.waitpid(server.process.pid, os.WUNTRACED)
        with pytest.raises(kerneltd.Unavailable):
            model.price()
