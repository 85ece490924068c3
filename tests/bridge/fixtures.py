import os
import time

import pytest

from firmware_bridge.simulator import Simulator, SimulatorError


@pytest.fixture
def board(tmp_path):
    """The firmware, running on MicroPython behind a pseudo-terminal."""
    try:
        simulator = Simulator(tmp_path / "bridge")
    except SimulatorError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    with simulator:
        time.sleep(0.2)  # a button that is down at power-up is rightly no press
        yield simulator
