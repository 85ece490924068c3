"""The teller's side of the station: arm, capture, and show the outcome."""

from station.capture.source import Area, Capture
from station.counter.counter import Counter
from station.counter.health import DeviceHealth

__all__ = ["Area", "Capture", "Counter", "DeviceHealth"]
