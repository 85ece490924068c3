import pytest

from station.config.load import load_config
from station.store.store import Store


@pytest.fixture
def config_path(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("station: {id: counter-1, state_dir: state}\n")
    return path


@pytest.fixture
def config(config_path):
    return load_config(config_path)


@pytest.fixture
def store(config):
    with Store.open(config) as opened:
        yield opened
