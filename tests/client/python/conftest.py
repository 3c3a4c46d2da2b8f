import pytest
from support import BUILD, run, running_server


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    import kerneltd

    with kerneltd.Client(server.address) as connected:
        yield connected


@pytest.fixture(scope="module")
def ktd(server):
    def call(*words, env=None, **options):
        env = {"KTD_ADDRESS": server.address} | (env or {})
        return run(BUILD / "bin/ktd", *words, env=env, **options)

    return call
