from tests.bridge.fixtures import board

__all__ = ["board"]
