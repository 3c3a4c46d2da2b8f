"""Whatever is written in a flag, a request file or an argument is used or refused by name."""

import io
import re

import kerneltd
import pandas as pd
import pytest
from support import PUT, ROOT, flags

AR1 = ROOT / "examples/ar1.json"


@pytest.mark.parametrize(
    "words, cause",
    [
        *((["train", "x", *flags(PUT | {"spot": spots})], f"--spot: '{spots}' has a blank item")
          for spots in ("100,,100", "100,", ",100", "100, ,100")),
        (["train", "x", *flags(PUT), "--dividends=0.5:1,,0.7:1"], "--dividends"),
        (["train", "x", AR1, "--step_size=1", "--step_size=0.5"], "--step_size"),
        (["train", "x", AR1, "--state_columns=x"], "--state_columns needs a .csv"),
        (["train", "x", AR1, "--strike=1"], "--strike applies only to an option"),
        (["train", "x", AR1, "--no_wait=false", "--no_wait"], "--no_wait is given more than once"),
        (["train", "x", AR1, "--decimal=comma"], "--decimal is for a table"),
        (["jobs", "1", "--state=running"], "--state is for a list"),
        (["models", "x", "--version=1", "--limit=1"], "--limit is for a list"),
    ],
)
def test_flags(ktd, words, cause):
    result = ktd(*words, check=False)
    assert result.returncode == 2 and cause in result.stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"solver": {"seed": 1, "seed": 2}}', "seed"),
        ('{"request_id": "a", "requestId": "b"}', "requestId is given twice"),
        ('{"markov": {"constants": {"a": 1, "a": 2}}}', " a|constants.a"),
        ('{"markov": {"constants": {"a": true}}}', "markov.constants"),
        ('{"markov": {"discount": true}}', "markov.discount"),
        ('{"markov": {"cost": "1", "reward": "1"}}', "objective|beside cost"),
        ('{"recorded": {"costs": [1, null]}}', "costs"),
        ('{"solver": {"sed": 1}}', "solver.sed is not a field; the choices are method"),
        ('{"solver": {\n"seed": 1\n"samples": 2}}', "line 3: this is not JSON"),
    ],
)
def test_request_files(ktd, client, tmp_path, text, cause):
    path = tmp_path / "request.json"
    path.write_text(text)
    with pytest.raises(kerneltd.InvalidArgument, match=cause):
        client.train("x", path)
    result = ktd("train", "x", path, check=False)
    assert result.returncode == 2 and re.search(cause, result.stderr)


def test_each_state_is_evaluated_at_its_own_step(ktd, client):
    # A good step pays 1, so the value is the number of steps left.
    state = [{"name": "x", "next": "x", "min": 0, "max": 1}]
    actions = [{"name": "good", "value": 1}, {"name": "bad", "value": 0}]
    problem = {"state": state, "actions": actions, "reward": "action", "discount": 1, "horizon": 5}
    model = client.train("countdown", {"markov": problem})
    text = "x,Step\n0.5,4\n0.5,\n0.5,0\n0.5,4\n"
    printed = ktd("evaluate", "countdown", "-", "--step=2", "--action_values", input=text).stdout
    in_python = model.evaluate(pd.read_csv(io.StringIO(text)), step=2, action_values=True)
    for frame in (pd.read_csv(io.StringIO(printed)), in_python.to_frame()):
        assert list(frame["value"]) == pytest.approx([1, 3, 5, 1], abs=1e-3)
        assert list(frame["value_bad"]) == pytest.approx([0, 2, 4, 0], abs=1e-3)
    refused = ktd("evaluate", "countdown", "--state=0,5", "--decimal=comma", check=False)
    assert "--decimal is for a table" in refused.stderr


def test_a_power_law_has_two_terms(client):
    with pytest.raises(kerneltd.InvalidArgument, match="step_size"):
        client.train("x", AR1, solver=kerneltd.Solver(step_size=(1, 0.5, 2)))
