"""The Pico's GPIO numbers. Inputs close to ground; outputs are active high."""

from firmware_bridge import signals

HEAD_TX, HEAD_RX = 0, 1
SCAN_BUTTON, CANCEL_BUTTON, PAPER_SENSOR = 2, 3, 4
LAMPS = ((signals.GREEN, 10), (signals.AMBER, 11), (signals.RED, 12))
BUZZER = 13
