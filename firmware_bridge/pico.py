# mypy: disable-error-code="import-not-found, attr-defined"
"""The Raspberry Pi Pico's main program: pins, USB serial and the clock, around the board's logic."""

import select
import sys
import time

import machine
import micropython

from firmware_bridge.board import Board
from firmware_bridge.wiring import BUZZER, CANCEL_BUTTON, HEAD_RX, HEAD_TX, LAMPS, PAPER_SENSOR, SCAN_BUTTON

HEAD_BAUD = 921_600  # a picture takes 0.7 s
HEAD_START = b"S"
WATCHDOG_MS = 3000  # a hung firmware resets, which also turns the lamps off
PASS_MS = 5
_MAX_READ = 128  # bytes a pass, so that a flood cannot starve the lamps and buttons


def main() -> None:
    scan, cancel, paper = (
        machine.Pin(number, machine.Pin.IN, machine.Pin.PULL_UP)
        for number in (SCAN_BUTTON, CANCEL_BUTTON, PAPER_SENSOR)
    )
    lamps = [(lamp, machine.Pin(number, machine.Pin.OUT, value=0)) for lamp, number in LAMPS]
    buzzer = machine.Pin(BUZZER, machine.Pin.OUT, value=0)
    time.sleep_ms(10)  # for the pull-ups to charge the cables
    if not scan.value() and not cancel.value():
        return  # both buttons held at power-up: stay at the prompt, to load new firmware
    micropython.kbd_intr(-1)  # or a stray Ctrl-C on the line would end the program
    watchdog = machine.WDT(timeout=WATCHDOG_MS)
    head = machine.UART(0, HEAD_BAUD, tx=machine.Pin(HEAD_TX), rx=machine.Pin(HEAD_RX), rxbuf=8192)
    host = select.poll()
    host.register(sys.stdin, select.POLLIN)
    board = Board(not paper.value())
    before = time.ticks_ms()
    while True:
        watchdog.feed()
        received = b""
        while len(received) < _MAX_READ and host.poll(0 if received else PASS_MS):
            received += sys.stdin.buffer.read(1)
        now = time.ticks_ms()
        from_head = head.read(head.any()) if head.any() else b""
        reply = board.step(
            time.ticks_diff(now, before), received, from_head, not scan.value(), not cancel.value(), not paper.value()
        )
        before = now
        if board.head.start_due():
            head.write(HEAD_START)
        lit, sounding = board.outputs()
        for lamp, pin in lamps:
            pin.value(lit & lamp)
        buzzer.value(sounding)
        if reply:
            sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    main()
