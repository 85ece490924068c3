"""The `bridge` section: the board that carries the buttons, paper sensor, lamps and buzzer."""

import msgspec

from station.config.capture import Seconds


class BridgeConfig(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    port: str = "/dev/sigstation-bridge"  # the link that the udev rules give a Pico
    paper_starts: bool = True  # False where a lid must be closed first, so that only the button starts a capture
    paper_settle_s: Seconds = 1  # time for the hand to leave the slip
    armed_s: Seconds = 60  # how long a request waits for the button or paper
    lamp_s: Seconds = 20  # how long an outcome is shown
    buzzer: bool = True
