"""Installs each package outside the checkout, and trains and prices with it."""

import json
import shutil
import sys

import pytest
from support import BUILD, PUT, PUT_PRICE, ROOT, code_blocks, flags, run, running_server

PIP = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]


def check_programs(prefix):
    with running_server(program=prefix / "bin/ktd-server") as server:
        ktd = [prefix / "bin/ktd", "--address", server.address, "--json"]
        run(*ktd, "train", "put", *flags(PUT), cwd=prefix)
        [price] = json.loads(run(*ktd, "price", "put", cwd=prefix).stdout)["price"]
    assert price == pytest.approx(PUT_PRICE, abs=1e-6)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_installed_programs(prefix):
    check_programs(prefix)


def test_the_manuals_cpp_programs_build_against_the_installed_libraries(prefix, server, tmp_path):
    for marker, _, text in code_blocks(ROOT / "docs/clients.md"):
        if marker.startswith("file: "):
            (tmp_path / marker.removeprefix("file: ")).write_text(text)
    run("cmake", "-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", "--parallel", "1", cwd=tmp_path)
    for command in ([tmp_path / "build/remote", server.address], [tmp_path / "build/embedded"]):
        assert float(run(*command).stdout) == pytest.approx(PUT_PRICE, abs=1e-4)


def test_stubs_come_from_the_installed_proto_files(prefix, tmp_path):
    proto = prefix / "share/kerneltd/proto"
    plugin = "--plugin=protoc-gen-grpc=" + shutil.which("grpc_ruby_plugin")
    files = proto.glob("kerneltd/v1/*.proto")
    run("protoc", f"-I{proto}", "--ruby_out=.", "--grpc_out=.", plugin, *files, cwd=tmp_path)
    assert "rpc :Price," in (tmp_path / "kerneltd/v1/queries_services_pb.rb").read_text()


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian")
def test_deb(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    [deb] = tmp_path.glob("kerneltd_*.deb")
    assert "libgrpc++" in run("dpkg-deb", "--field", deb, "Depends").stdout
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    check_programs(tmp_path / "root/usr")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_python_package(route, server, tmp_path):
    # A repository of the working files, so that changes count before they are committed.
    source = tmp_path / "source"
    for folder in ("client", "proto"):
        leftovers = shutil.ignore_patterns("build", "*.egg-info")
        shutil.copytree(ROOT / folder, source / folder, ignore=leftovers)
    shutil.copy(ROOT / "CMakeLists.txt", source)
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *PIP, source / "client/python", cwd=tmp_path)
        [package] = tmp_path.glob("kerneltd-*-py3-none-any.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@invalid", "-C", source]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
            run(*git, *words)
        package = f"git+{source.as_uri()}#subdirectory=client/python"
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", *PIP, "--target", site, package)
    shutil.rmtree(source)

    script = f"""
import sys
sys.modules["pandas"] = sys.modules["matplotlib"] = None
import kerneltd
assert kerneltd.__file__.startswith({str(site)!r})
print(kerneltd.Client({server.address!r}).train_option("put", **{PUT}).price().price)
"""
    result = run(sys.executable, "-c", script, env={"PYTHONPATH": str(site)}, cwd=tmp_path)
    assert float(result.stdout) == pytest.approx(PUT_PRICE, abs=1e-6)
