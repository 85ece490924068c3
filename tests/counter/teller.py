"""What a person does at the simulated counter."""

import time

import PIL.Image

from firmware_bridge import signals, wiring
from tests.capture.fixtures import pixels_of
from tests.waiting import eventually


def put_on(glass, png):
    PIL.Image.fromarray(pixels_of(png)).save(glass)


def press_when_armed(board, button=wiring.SCAN_BUTTON):
    eventually(lambda: board.lamps == signals.AMBER)
    board.press(button)


def set_paper(board, present):
    board.set_contact(wiring.PAPER_SENSOR, present)
    time.sleep(0.3)  # or it would be a flutter
