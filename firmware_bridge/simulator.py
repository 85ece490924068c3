"""A counter without hardware: the real firmware on MicroPython's unix port, behind a pseudo-terminal."""

import binascii
import contextlib
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Self

from firmware_bridge import wiring

PRESS_S = 0.2
_HEAP = "heapsize=192K"  # less than a Pico has, so that running out of memory shows here first


class SimulatorError(Exception):
    """The simulator cannot start; the message says what to do."""


def find_micropython() -> str:
    beside_python = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    if program := shutil.which("micropython", path=beside_python):
        return program
    raise SimulatorError(
        "MicroPython is not installed. Run `apt install micropython`, or on Debian 12, in the checkout, "
        "`tests/bridge/get-micropython.sh .venv/bin`."
    )


class Simulator:
    """Give `port` to the station as bridge.port. It is there between `plug` and `unplug`."""

    def __init__(self, port: Path, on_change: Callable[[], None] = lambda: None) -> None:
        """`on_change` is called, on another thread, when a lamp or the buzzer changes."""
        if port.exists() and port.resolve().parent != Path("/dev/pts"):
            raise SimulatorError(f"{port} exists already. Choose a free name for the port.")
        self.port = port
        self.lamps = 0  # signals.GREEN, AMBER and RED, as the pins have them
        self.buzzing = False
        self._on_change = on_change
        self._micropython = find_micropython()
        self._closed = 0
        self._head = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self._terminal: tuple[int, int] | None = None
        self._running = contextlib.ExitStack()
        self._contacts: int | None = None

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()
        self._head.close()

    @property
    def plugged(self) -> bool:
        return self._terminal is not None

    @property
    def paper(self) -> bool:
        return bool(self._closed >> wiring.PAPER_SENSOR & 1)

    def plug(self) -> None:
        self._terminal = os.openpty()
        tty.setraw(self._terminal[1])
        self.port.unlink(missing_ok=True)
        self.port.symlink_to(os.ttyname(self._terminal[1]))
        self.reset()

    def unplug(self) -> None:
        self._running.close()
        if self._terminal:
            self.port.unlink(missing_ok=True)
            for descriptor in self._terminal:
                os.close(descriptor)
            self._terminal = None

    def reset(self) -> None:
        """Start the firmware afresh, with the port left open."""
        self._running.close()
        if self._terminal is None:
            return
        (their_contacts, self._contacts), (outputs, their_outputs) = os.pipe(), os.pipe()
        os.write(self._contacts, b"%d\n" % self._closed)
        package = Path(__file__).parent
        arguments = (str(their_contacts), str(their_outputs), self._head.name)
        firmware = subprocess.Popen(
            [self._micropython, "-X", _HEAP, package / "virtual_pico.py", *arguments],
            stdin=self._terminal[0],
            stdout=self._terminal[0],
            pass_fds=(their_contacts, their_outputs),
            env=os.environ | {"MICROPYPATH": str(package.parent)},
            start_new_session=True,
        )
        os.close(their_contacts)
        os.close(their_outputs)
        watcher = threading.Thread(target=self._watch, args=(outputs,), daemon=True)
        watcher.start()
        for step in (self._close_contacts, watcher.join, firmware.wait, firmware.kill):  # run last to first
            self._running.callback(step)

    def set_contact(self, gpio: int, closed: bool) -> None:
        self._closed = self._closed & ~(1 << gpio) | closed << gpio
        if self._contacts is not None:
            os.write(self._contacts, b"%d\n" % self._closed)

    def press(self, gpio: int) -> None:
        self.set_contact(gpio, True)
        time.sleep(PRESS_S)
        self.set_contact(gpio, False)

    def load_head(self, pixels: bytes) -> None:
        """What the scan head will send from now on: 128 rows of 512."""
        Path(self._head.name).write_bytes(pixels + struct.pack(">I", binascii.crc32(pixels)))

    def _close_contacts(self) -> None:
        if self._contacts is not None:
            os.close(self._contacts)
            self._contacts = None

    def _watch(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb") as outputs:
            for line in outputs:
                self._show(int(line))
        self._show(0)

    def _show(self, high: int) -> None:
        self.lamps = sum(lamp for lamp, gpio in wiring.LAMPS if high >> gpio & 1)
        self.buzzing = bool(high >> wiring.BUZZER & 1)
        self._on_change()
