import pytest

from station.lab.workers import Lab


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """Shared, so that each generated signature is extracted once."""
    return tmp_path_factory.mktemp("work")


@pytest.fixture
def lab(work):
    return Lab(work)
