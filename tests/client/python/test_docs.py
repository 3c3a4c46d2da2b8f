"""Checks the manual's links, and runs its examples, each page against a server of its own.

A `python` block runs, and so does an `sh` block that starts with `ktd`. CONTRIBUTING.md lists the
comments that change what is done with a block.
"""

import math
import os
import re
import shutil
import sys

import pytest
from support import BUILD, ROOT, code_blocks, run, running_server

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page):
    for marker, language, text in code_blocks(page):
        is_ktd = language == "sh" and re.match(r"(#.*\n)*(build/bin/)?ktd ", text)
        if marker != "not run" and (marker or language == "python" or is_ktd):
            yield marker, language, text


def same_word(shown, printed):
    try:
        return math.isclose(float(shown), float(printed), rel_tol=1e-3)
    except ValueError:
        return shown == printed


def same_line(shown, printed):
    shown, printed = (re.split(r",|\s+", line.strip()) for line in (shown, printed))
    return len(shown) == len(printed) and all(map(same_word, shown, printed))


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BUILD / "bin")
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    with running_server("--http_listen=127.0.0.1:0") as server:
        ports = {"50051": server.address, "8080": server.http_address}
        path = f"{BUILD / 'bin'}:{os.environ['PATH']}"
        env = {"KTD_ADDRESS": server.address, "PATH": path, "MPLBACKEND": "Agg"}
        scripts = {"sh": "", "python": ""}
        shown = []
        for marker, language, text in examples(page):
            if marker.startswith("file: "):
                (tmp_path / marker.removeprefix("file: ")).write_text(text)
                continue
            if marker == "output":
                shown += text.splitlines()
                continue
            text = re.sub(r"(?:127\.0\.0\.1|localhost):(50051|8080)", lambda m: ports[m[1]], text)
            hosts = re.findall(r"(?:://|address[= ]|ADDRESS=|Client\(['\"])([\w.:-]+)", text)
            assert set(hosts) <= set(ports.values()), f"mark this block as not run:\n{text}"
            scripts[language] += text
        # Blocks of one language share their variables.
        printed = run("bash", "-euo", "pipefail", "-c", scripts["sh"], env=env, cwd=tmp_path).stdout
        printed += run(sys.executable, "-c", scripts["python"], env=env, cwd=tmp_path).stdout
    for line in shown:
        assert any(same_line(line, other) for other in printed.splitlines()), f"{line}\n{printed}"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
