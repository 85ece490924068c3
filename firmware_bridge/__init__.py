"""The counter's buttons, paper sensor, lamps, buzzer and scan head: the firmware, the host's link and a simulator.

`frames`, `signals`, `wiring`, `board` and `pico` run on the Pico, and so keep to the Python that MicroPython has.
"""
