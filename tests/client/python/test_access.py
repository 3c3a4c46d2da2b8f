"""TLS and tokens, which ktd and the Python client take from the same variables."""

import kerneltd
import pytest
from support import PUT, flags, run, running_server

FULL, READ = "full-0123456789abcdef0123456789", "read-0123456789abcdef0123456789"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    for name in ("server", "client"):
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-days", "1", "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}",
            "-keyout", f"{name}.key", "-out", f"{name}.pem", cwd=folder)
    (folder / "full").write_text(FULL + "\n")
    (folder / "read").write_text(READ + "\n")
    return folder


@pytest.fixture(scope="module")
def server(files):
    names = dict(tls_cert="server.pem", tls_key="server.key", tls_client_ca="client.pem",
                 full_tokens_file="full", read_tokens_file="read")
    with running_server(*flags({flag: files / name for flag, name in names.items()})) as running:
        yield running


@pytest.fixture
def tls(files):
    return dict(ca=files / "server.pem", client_cert=files / "client.pem",
                client_key=files / "client.key", server_name="server")


def variables(tls):
    return {"KTD_TLS_" + name.upper(): str(value) for name, value in tls.items()}


def test_ktd(ktd, files, tls):
    tls_flags = flags({"tls_" + name: value for name, value in tls.items()})
    ktd("train", "put", *flags(PUT), *tls_flags, "--token_file", files / "full")
    ktd("health", *tls_flags)
    reader = variables(tls) | {"KTD_TOKEN": READ}
    assert "10.47952" in ktd("price", "put", env=reader).stdout
    assert ktd("delete", "put", "--all_versions", env=reader, check=False).returncode == 5
    assert ktd("price", "put", *tls_flags, check=False).returncode == 5
    for setting in ({"KTD_TLS_SERVER_NAME": "other"}, {"KTD_TLS_CA": str(files / "client.pem")}):
        assert ktd("health", env=reader | setting, check=False).returncode == 4


def test_python(server, files, tls, monkeypatch):
    with kerneltd.Client(server.address, token=FULL, tls=kerneltd.Tls(**tls)) as client:
        price = client.train_option("put", **PUT).price().price
    settings = {"KTD_ADDRESS": server.address, "KTD_TOKEN_FILE": str(files / "read")}
    for name, value in (variables(tls) | settings).items():
        monkeypatch.setenv(name, value)
    with kerneltd.Client() as reader:
        assert reader.model("put").price().price == price
        with pytest.raises(kerneltd.Error) as refusal:
            reader.delete_model("put", all_versions=True)
    assert refusal.value.code == "PERMISSION_DENIED"


def test_python_keeps_a_token_off_the_network_in_the_clear():
    # Making a client does no I/O, so nothing is sent to this address.
    with pytest.raises(kerneltd.InvalidArgument, match="unencrypted"):
        kerneltd.Client("pricing.invalid:1", token=FULL)
