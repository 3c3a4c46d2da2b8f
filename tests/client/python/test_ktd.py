import datetime
import json
import os
import pty
import random
import re
import subprocess

import pytest
from support import BUILD, PUT, PUT_PRICE, ROOT, black_scholes, flags, running_server, table

ENDLESS = [*flags(PUT), "--method=online_td", "--samples=1e9", "--no_wait", "--json"]


@pytest.fixture(scope="module")
def put(ktd):
    return ktd("train", "put", *flags(PUT))


def test_trains_and_prices(ktd, put, tmp_path):
    assert re.search(r"price +10\.47952", put.stdout) and put.stderr == ""
    lines = ktd("price", "put", "--spot=80,100", "--exercise-index", "0").stdout.splitlines()
    assert lines[0].split() == ["spot", "price", "continuation", "intrinsic", "decision"]
    assert [line.split()[-1] for line in lines[1:]] == ["exercise", "hold"]

    reply = json.loads(ktd("--json", "price", "put", "--greeks=all").stdout)
    assert reply["price"] == pytest.approx([PUT_PRICE], abs=1e-6)
    (tmp_path / "spots.csv").write_text("book;Spot\nA;100,0\n")
    [row] = table(ktd("price", "put", tmp_path / "spots.csv", "--greeks=all"))
    assert row["book"] == "A"
    for name in ("price", "delta", "gamma", "theta_per_year", "vega", "rho"):
        assert float(row[name]) == reply[name][0]

    regions = table(ktd("regions", "put", "--csv"))
    assert len(regions) == 10 and float(regions[-1]["to_spot"]) == pytest.approx(110)
    assert list(regions[0]) == ["exercise_index", "years", "from_spot", "to_spot"]


def test_flags_override_a_request_file(ktd):
    market = {"rate_curve": [{"time": {"years": 1}, "value": 0.01}], "assets": [{"spot": 1}]}
    contract = {"right": "RIGHT_PUT", "strike": 110, "expiry": {"years": 1}, "exercise_count": 10}
    request = json.dumps({"model": "piped", "option": {"contract": contract, "market": market}})
    result = ktd("train", "-", "--spot=100", "--rate=10%", "--volatility=.2", "--json",
                 input=request)
    assert json.loads(result.stdout)["summary"]["price"] == pytest.approx(PUT_PRICE, abs=1e-6)


def test_dates_curves_and_today(ktd):
    today = datetime.date.today()
    expiry = today + datetime.timedelta(days=365)
    ktd("train", "desk", "--right=put", "--strike=100", f"--valuation_date={today}",
        f"--expiry={expiry}", f"--exercise_dates={expiry}", "--spot=100",
        f"--rate_curve=0.5:1%,{expiry}:5%", "--volatility_curve=0.5:0.1,1:0.2")
    [row] = table(ktd("price", "desk", "--at", "today", "--csv"))
    expected = black_scholes("put", 100, 100, 0.05, 0.2, 1)
    assert float(row["price"]) == pytest.approx(expected, abs=1e-6)

    ktd("train", "timed", *flags(PUT), "--valuation_date=now", "--dividends=0.25:1",
        "--dividends=0.75:2")
    assert float(table(ktd("price", "timed", "--at=today", "--csv"))[0]["price"]) > PUT_PRICE + 0.5
    model = json.loads(ktd("models", "timed", "--version=0", "--json").stdout)
    [asset] = model["option"]["market"]["assets"]
    assert [cash["amount"] for cash in asset["dividends"]] == [1, 2]


@pytest.mark.parametrize(
    "valued, times, dates",
    [
        ("2027-01-04", "2027-03-19,0.5,2028-02-29", ["2027-03-19", "", "2028-02-29"]),
        (
            "2027-01-04T09:30:00.25-05:00",
            "2027-03-19T16:00:00-04:00,2077-12-17T21:00:00Z",
            ["2027-03-19T20:00:00Z", "2077-12-17T21:00:00Z"],
        ),
    ],
)
def test_regions_of_a_dated_model_show_their_dates(ktd, valued, times, dates):
    ktd("train", "dated", "--right=put", "--strike=100", "--spot=100", "--rate=0.05",
        "--volatility=0.2", f"--valuation_date={valued}", f"--exercise_dates={times}",
        "--expiry=" + times.split(",")[-1])
    assert [row["date"] for row in table(ktd("regions", "dated", "--csv"))] == dates


def test_a_geometric_basket_is_one_asset_in_disguise(ktd):
    terms = PUT | {"spot": "100,100", "basket": "geometric", "correlation": "1,1,1,1"}
    ktd("train", "pair", *flags(terms), "--tolerance=0.02")
    rows = table(ktd("price", "pair", "--spot=100,100", "--spot=98,98", "--greeks=delta", "--csv"))
    assert float(rows[0]["price"]) == pytest.approx(PUT_PRICE, abs=0.03)
    assert float(rows[1]["delta_2"]) < 0
    assert "spot_1,spot_2" in ktd("price", "pair", "--spot=1,2,3", check=False).stderr


def test_prices_a_spread_with_a_negative_strike(ktd):
    terms = PUT | {"spot": "80,95", "weight": "1,-1", "strike": -10, "basket": "arithmetic"}
    ktd("train", "spread", *flags(terms | {"correlation": 0.7}))
    greeks = "--greeks=gamma,cross_gamma,correlation"
    (row,) = table(ktd("price", "spread", greeks, "--approximate", "--csv"))
    assert float(row["price"]) > float(row["intrinsic"]) == 5
    assert row["cross_gamma_2_2"] == row["gamma_2"]
    assert float(row["cross_gamma_1_2"]) < 0 and float(row["correlation"]) < 0
    assert "cross_gamma" not in ktd("price", "spread", "--greeks=all", "--csv").stdout
    terms |= {"spot": "80,95,90", "weight": "1,-1,1", "correlation": "1,.9,.9,.9,1,0,.9,0,1"}
    assert "eigenvalue, -0.27" in ktd("train", "spread", *flags(terms), check=False).stderr


def test_evaluates_a_markov_problem(ktd, tmp_path):
    ktd("train", "ar1", ROOT / "examples/ar1.json")
    (tmp_path / "states.csv").write_text("X\n-2\n0\n")
    for where in ("--state=-2,0", tmp_path / "states.csv"):
        values = [float(row["value"]) for row in table(ktd("evaluate", "ar1", where, "--csv"))]
        assert values == pytest.approx([13 / 0.424, 9 / 0.424], rel=1e-3)


def test_says_what_a_markov_model_is_and_when_it_missed(ktd):
    met = ktd("train", "shop", ROOT / "examples/inventory.json", "--csv")
    [facts] = table(met)
    assert (facts["method"], facts["representation"]) == ("lattice_td", "lattice")
    assert float(facts["error_estimate"]) <= float(facts["tolerance"]) < float(facts["value_scale"])
    assert met.stderr == ""
    [row] = table(ktd("evaluate", "shop", "--state=4", "--csv"))
    assert row["error_estimate"] == facts["error_estimate"]

    asked = ("--tolerance=1e-9", "--samples=100")
    missed = ktd("train", "shop", ROOT / "examples/inventory.json", *asked)
    assert "missed its tolerance" in missed.stderr
    assert "more --samples than 100" in missed.stderr


def test_says_when_an_option_missed_its_tolerance(ktd):
    put = ("--right=put", "--strike=100", "--expiry=1", "--exercise=american", "--spot=100")
    assert ktd("train", "easy", *put, "--rate=0.04", "--volatility=0.2").stderr == ""
    hard = ktd("train", "hard", *put, "--rate=0.04", "--heston=0.04,0.5,0.04,2,-0.95")
    assert "missed its tolerance" in hard.stderr


def test_learns_from_a_file_of_transitions(ktd, tmp_path):
    # Selling pays the price and ends the process; waiting costs 1, so it is never worth it.
    draws = random.Random(1)
    lines = ["Log", "Price;Action;Reward;Next Price;Terminal"]
    for price in (draws.uniform(1, 2) for _ in range(500)):
        lines += [f"{price};Sell;{price};{price};TRUE", f"{price};wait;-1;{price};FALSE"]
    path = tmp_path / "log.csv"
    path.write_text("\n".join(lines).replace(".", ","))
    ktd("train", "log", path, "--discount=0.9")
    [row] = table(ktd("evaluate", "log", "--state=1.5", "--action_values", "--csv"))
    assert row["action"] == "Sell"
    assert float(row["value"]) == pytest.approx(1.5, abs=0.02)
    assert float(row["value_wait"]) == pytest.approx(0.35, abs=0.02)

    path.write_text("x,cost,next_x\n1,2,3\n1,two,3\n")
    assert "line 3: cost: 'two'" in ktd("train", "bad", path, "--discount=0.9", check=False).stderr
    path.write_text("x,y,cost,next_x,next_z\n1,2,3,4,5\n")
    assert "next_z" in ktd("train", "bad", path, "--discount=0.9", check=False).stderr


def test_transitions_as_people_save_them(ktd, tmp_path):
    def train(lines):
        path = tmp_path / "log.csv"
        path.write_text("\n".join(["day,x,action,cost,next_x,done", *lines]))
        trained = ktd("train", "log", path, "--discount=0.9", check=False)
        if trained.returncode:
            return trained.stderr
        return ktd("evaluate", "log", "--state=0.5", "--action_values").stdout

    draws = random.Random(2)
    rows = [(draws.random(), ["buy", 1][day % 2], draws.random()) for day in range(200)]
    lines = [f"Mon,{x},{action},{x},{after},no" for x, action, after in rows]
    clean = train([*lines, "Tue,0.3,buy,2,0.3,yes", "Wed,0.4,1,2,0.4,yes"])
    assert "value_buy" in clean
    assert train([*lines, "Tue,0.3,Buy.,2,,yes", "Wed,0.4,1.0,2,,yes"]) == clean
    assert "line 202: next_x" in train([*lines, "Tue,0.3,buy,2,,no"])
    assert "line 202: 'Grand Total:' marks a summary" in train([*lines, "Grand Total:,9,1,9,9,"])


def test_a_row_that_the_server_refuses_is_named_by_its_line(ktd, put):
    for good in (1, 300_000):
        text = "Spots\nspot\n" + "95,5\n" * good + "\n-3\n"
        result = ktd("price", "put", "-", input=text, check=False)
        assert result.returncode == 2 and result.stderr.startswith(f"ktd: line {good + 4}: ")
    ktd("train", "ar1", ROOT / "examples/ar1.json")
    assert "line 3: " in ktd("evaluate", "ar1", "-", input="x\n0\n1e6\n", check=False).stderr


def test_manages_models(ktd, put, tmp_path):
    file = tmp_path / "put.ktd"
    ktd("export", "put", file, umask=0)
    assert file.stat().st_mode & 0o777 == 0o600
    saved = file.read_bytes()
    assert ktd("export", "absent", file, check=False).returncode == 3
    assert file.read_bytes() == saved and os.listdir(tmp_path) == ["put.ktd"]

    for _ in range(3):
        ktd("import", "copy", file)
    assert ktd("price", "copy", "--version=2").stdout == ktd("price", "put").stdout
    assert len(table(ktd("models", "copy", "--limit=2", "--csv"))) == 2
    assert ktd("delete", "copy", check=False).returncode == 2
    ktd("delete", "copy", "--keep_newest=1")
    assert [row["version"] for row in table(ktd("models", "copy", "--csv"))] == ["3"]
    ktd("delete", "copy", "--all_versions")
    assert "copy" not in ktd("models").stdout


def test_follows_and_cancels_a_job(ktd, server):
    job = json.loads(ktd("train", "endless", *ENDLESS).stdout)["id"]
    assert [row["job"] for row in table(ktd("jobs", "--model=endless", "--csv"))] == [job]
    screen, terminal = pty.openpty()
    command = [BUILD / "bin/ktd", "wait", job, "--address", server.address]
    with subprocess.Popen(command, stderr=terminal) as waiting:
        os.close(terminal)
        bar = os.read(screen, 1000)
        ktd("cancel", job)
    os.close(screen)
    assert re.search(rb"\[[# ]{30}\] +\d+%", bar) and waiting.returncode == 1
    assert "cancelled" in ktd("jobs", job).stdout


@pytest.mark.parametrize(
    "words, code, cause",
    [
        (["train", "x", *flags(PUT | {"volatility": 20})], 2, "volatility"),
        (["train", "x", *flags(PUT | {"strike": "90,95"})], 2, "--strike: '90,95' has a comma"),
        (["train", "x", *flags(PUT | {"rate": "nan"})], 2, "--rate: 'nan' is not a number"),
        (["train", "x", *flags(PUT | {"right": "both"})], 2, "call, put"),
        (["train", "x", *flags(PUT), "--dividends=0.5:2%"], 2, "'2%' is a percentage"),
        (["train", "x", *flags(PUT), "--strike=1"], 2, "--strike"),
        (["train", "x", *flags(PUT), "--discount=0.9"], 2, "--discount"),
        (["train", "x", "absent.json"], 2, "cannot read absent.json"),
        (["price", "put", "--at=0.5", "--exercise_index=1"], 2, "not both"),
        (["price", "put", "--at=0,500"], 2, "--at"),
        (["price", "put", "--sopt=1"], 2, "--sopt"),
        (["price", "absent"], 3, "absent"),
        (["evaluate", "put", "--state=1"], 2, "use ktd price"),
        ([], 2, "give a command"),
    ],
)
def test_fails_with_the_cause(ktd, put, words, code, cause):
    result = ktd(*words, check=False)
    assert (result.returncode, result.stdout) == (code, "") and cause in result.stderr


def test_health(ktd):
    with running_server() as other:
        assert ktd("health", "--address", other.address).stdout == "serving\n"
    result = ktd("health", "--address", other.address, check=False)
    assert result.returncode == 4 and other.address in result.stderr


def test_help_and_version(ktd):
    assert re.fullmatch(r"ktd \d+\.\d+\.\d+\n", ktd("--version").stdout)
    commands = re.findall(r"^  (\w+)  ", ktd("--help").stdout.split("Subcommands:")[1], re.M)
    assert len(commands) == 15
    for command in commands:
        assert f"\n  ktd {command}" in ktd(command, "--help").stdout


@pytest.mark.parametrize(
    "terms",
    [
        dict(right="put", exercise_dates="0 0.5", rate=0.05),
        # Exercised only before the dividend, and at expiry.
        dict(right="call", exercise="american", rate=0.05, dividends="0.5:6"),
        # Its region has two ends.
        dict(right="put", exercise_count=5, rate=-0.01, dividend_yield=-0.04),
    ],
)
def test_python_reads_the_regions_that_ktd_prints(ktd, client, terms):
    model = client.train_option("regions", strike=100, expiry=1, spot=100, volatility=0.1, **terms)
    regions = model.exercise_regions()
    printed = table(ktd("regions", "regions", "--csv"))
    columns = dict(years=regions.years, from_spot=regions.low, to_spot=regions.high)
    for name, read in columns.items():
        expected = [float(row[name] or "nan") for row in printed]
        assert read.tolist() == pytest.approx(expected, abs=0, rel=0, nan_ok=True)
