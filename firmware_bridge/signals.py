"""What the lamps and buzzer say. Each signal has a rhythm of its own, so none depends on telling colours apart."""

GREEN, AMBER, RED = 1, 2, 4
STEP_MS = 125

OFF, ARMED, BUSY, ACCEPT, REFER, REJECT, RECAPTURE, ERROR, REMOVE_SLIP = range(9)
OUTCOMES = (ACCEPT, REFER, REJECT, RECAPTURE, ERROR)  # the cancel button clears these

# By signal: its name; the lamps lit at each step, as a digit, repeated; the buzzer at each step, played once.
PATTERNS = (
    ("off", "0", ""),
    ("armed", "20000000", ""),  # a wink each second
    ("busy", "2020200000", ""),  # three winks
    ("accept", "1", "1"),  # the only steady light
    ("refer", "22220000", "101"),  # slow flashes
    ("reject", "40", "111111"),  # fast flashes
    ("recapture", "2220222000000000", "10101"),  # two long flashes
    ("error", "7777777700000000", "1110111"),  # all three together
    ("remove slip", "11224400", "1010101"),  # running from lamp to lamp
)


def outputs(signal: int, elapsed_ms: int) -> "tuple[int, bool]":
    """The lamps that are lit, and whether the buzzer sounds, this long after a signal began."""
    _, lamps, sounds = PATTERNS[signal]
    step = elapsed_ms // STEP_MS
    return int(lamps[step % len(lamps)]), step < len(sounds) and sounds[step] == "1"
