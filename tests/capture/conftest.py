from tests.capture.fixtures import glass, program

__all__ = ["glass", "program"]
