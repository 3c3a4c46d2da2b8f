"""Runs the examples of the README and docs/, each page against a server of its own.

A `python` block runs, and so does an `sh` block that starts with `ktd`. `<!-- run -->` on the line
before a block includes it, `<!-- not run -->` leaves it out, and `<!-- file: NAME -->` saves it.
"""

import os
import re
import shutil
import sys

import pytest
from support import BUILD, ROOT, code_blocks, run, running_server


def examples(page):
    for marker, language, text in code_blocks(page):
        is_ktd = language == "sh" and re.match(r"(#.*\n)*(build/bin/)?ktd ", text)
        if marker != "not run" and (marker or language == "python" or is_ktd):
            yield marker, language, text


PAGES = [page for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")] if any(examples(page))]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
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
        for marker, language, text in examples(page):
            if marker.startswith("file: "):
                (tmp_path / marker.removeprefix("file: ")).write_text(text)
                continue
            text = re.sub(r"(?:127\.0\.0\.1|localhost):(50051|8080)", lambda m: ports[m[1]], text)
            hosts = re.findall(r"(?:://|address[= ]|ADDRESS=|Client\(['\"])([\w.:-]+)", text)
            assert set(hosts) <= set(ports.values()), f"mark this block as not run:\n{text}"
            scripts[language] += text
        # Blocks of one language share their variables.
        run("bash", "-euo", "pipefail", "-c", scripts["sh"], env=env, cwd=tmp_path)
        run(sys.executable, "-c", scripts["python"], env=env, cwd=tmp_path)
