from tests.bridge.fixtures import board
from tests.capture.fixtures import glass
from tests.service.fixtures import broker, start_station

__all__ = ["board", "broker", "glass", "start_station"]
