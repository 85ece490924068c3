# mypy: disable-error-code="assignment"
# ruff: noqa: E402, PTH123, SIM115
"""Runs the Pico's own main program on MicroPython's unix port, by standing in for its `machine` module.

Standard input and output are the serial line, as on a Pico. The arguments are the descriptor that brings the closed
contacts and the one that takes the outputs, each as a line with a bit for every GPIO, and the file that the scan
head sends.
"""

import select
import sys

_HEAD_BYTES_A_PASS = 2048
_contacts = open(int(sys.argv[1]), "rb")
_outputs = open(int(sys.argv[2]), "wb")
_head = open(sys.argv[3], "rb")
_changes = select.poll()
_changes.register(_contacts, select.POLLIN)


class Pin:
    IN, OUT, PULL_UP = 0, 1, 1
    closed = int(_contacts.readline())
    high = 0

    def __init__(self, number: int, mode: int = IN, pull: int = 0, value: int = 0) -> None:
        self._bit = 1 << number

    def value(self, level: "int | None" = None) -> bool:
        if level is not None:
            Pin.high = Pin.high | self._bit if level else Pin.high & ~self._bit
        return not Pin.closed & self._bit


class WDT:
    """It is fed once a pass, which makes it the place to exchange pin levels with the simulator."""

    def __init__(self, timeout: int) -> None:
        self._reported = -1

    def feed(self) -> None:
        if Pin.high != self._reported:
            self._reported = Pin.high
            _outputs.write(str(Pin.high).encode() + b"\n")
        if _changes.poll(0):
            Pin.closed = int(_contacts.readline() or sys.exit())


class UART:
    """The scan head."""

    def __init__(self, number: int, baud: int, tx: Pin, rx: Pin, rxbuf: int) -> None:
        self._sent = self._size = 0

    def write(self, command: bytes) -> None:
        self._sent, self._size = 0, _head.seek(0, 2)

    def any(self) -> int:
        return min(self._size - self._sent, _HEAD_BYTES_A_PASS)

    def read(self, count: int) -> bytes:
        _head.seek(self._sent)
        self._sent += count
        return _head.read(count)


class Machine:
    Pin, WDT, UART = Pin, WDT, UART


sys.modules["machine"] = Machine

from firmware_bridge import pico

pico.main()
