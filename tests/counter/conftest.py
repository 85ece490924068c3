from tests.bridge.fixtures import board
from tests.capture.fixtures import glass

__all__ = ["board", "glass"]
