"""The wire format, shared by the firmware and the host. docs/hardware.md describes it.

A frame is one line, `~` base64(kind, session, sequence, body, CRC-32) newline. Text has no control character that a
terminal driver or the MicroPython prompt would act on, and the Pico does base64 and CRC-32 in C.
"""

import binascii
import os
import struct

PROTOCOL = 1

# Kinds. The host sends the first three; the board's replies carry the sequence number that they answer.
HELLO = 1
COMMAND = 2
READ = 3
WELCOME = 129
STATUS = 130
ROWS = 131
LOST = 132  # the board is not in the frame's session

# Bodies, as struct formats.
HELLO_BODY = ">B"  # protocol
WELCOME_BODY = ">BBBBI"  # protocol; the firmware's major, minor and patch; the session's number
COMMAND_BODY = ">HBB"  # turn, signal, flags
STATUS_BODY = ">HBBHB"  # turn, buttons pressed in it, paper present, times paper was removed, head
READ_BODY = ">HB"  # turn, first row
ROWS_BODY = ">HB"  # turn, first row; then ROWS_PER_FRAME rows of pixels

SOUND, SCAN = 1, 2  # flags
SCAN_BUTTON, CANCEL_BUTTON = 1, 2
HEAD_IDLE, HEAD_SCANNING, HEAD_DONE, HEAD_FAILED = 0, 1, 2, 3

HEAD_ROWS, HEAD_COLUMNS = 128, 512  # Han and Woo's signature box, at 8 bits a pixel
ROWS_PER_FRAME = 2

HEARTBEAT_MS = 250  # the host repeats its command this often
SILENCE_MS = 2000  # after this long without a frame, either side ends the session

_HEADER = ">BIH"  # kind, session, sequence
_HEADER_BYTES = 7
_MAX_LINE = 1400  # a ROWS frame has 1,385 characters


class Frame:
    def __init__(self, kind: int, session: int, sequence: int, body: bytes = b"") -> None:
        self.kind = kind
        self.session = session
        self.sequence = sequence
        self.body = body

    def encode(self) -> bytes:
        content = struct.pack(_HEADER, self.kind, self.session, self.sequence) + self.body
        return b"~" + binascii.b2a_base64(content + _crc(content))

    def fields(self, layout: str) -> "tuple[int, ...] | None":
        """The start of the body, or None where it is too short. A later version may append fields."""
        return struct.unpack_from(layout, self.body) if len(self.body) >= struct.calcsize(layout) else None


class Parser:
    """Takes bytes in pieces of any size, and gives the frames that are whole and undamaged."""

    def __init__(self) -> None:
        self._pending = b""
        self.damaged = 0

    def feed(self, data: bytes) -> "list[Frame]":
        lines = (self._pending + data).split(b"\n")
        self._pending = lines.pop()[-_MAX_LINE:]
        frames = []
        for line in lines:
            frame = _decode(line[-_MAX_LINE:])
            if frame:
                frames.append(frame)
            else:
                self.damaged += 1
        return frames


def fresh_number() -> int:
    """For a greeting or a session. It is never 0, which stands for none."""
    return int.from_bytes(os.urandom(4), "big") | 1


def is_later(sequence: int, than: int) -> bool:
    """Sixteen-bit numbers wrap, so later means ahead by less than half the circle."""
    return 0 < (sequence - than) & 0xFFFF < 0x8000


def _decode(line: bytes) -> "Frame | None":
    start = line.rfind(b"~")  # whatever stands before it is noise, or a frame that was cut short
    try:
        data = binascii.a2b_base64(line[start + 1 :])
    except ValueError:
        return None
    if start < 0 or len(data) < _HEADER_BYTES + 4 or _crc(data[:-4]) != data[-4:]:
        return None
    kind, session, sequence = struct.unpack_from(_HEADER, data)
    return Frame(kind, session, sequence, data[_HEADER_BYTES:-4])


def _crc(content: bytes) -> bytes:
    return struct.pack(">I", binascii.crc32(content))
