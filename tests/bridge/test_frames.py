import base64
import itertools
import struct
import zlib

from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge import frames
from firmware_bridge.frames import Frame, Parser, is_later

contents = st.tuples(
    st.integers(0, 255), st.integers(0, 2**32 - 1), st.integers(0, 2**16 - 1), st.binary(max_size=1027)
)
noise = st.binary(max_size=60) | st.text("~\n\r=AB+/", max_size=30).map(str.encode)


def parse(*pieces):
    parser = Parser()
    return [(f.kind, f.session, f.sequence, f.body) for piece in pieces for f in parser.feed(piece)]


def test_the_documented_example_is_what_goes_on_the_line():
    content = bytes.fromhex("02 12345678 0007 0003 03 01")
    line = Frame(frames.COMMAND, 0x12345678, 7, struct.pack(frames.COMMAND_BODY, 3, 3, frames.SOUND)).encode()
    assert line == b"~" + base64.b64encode(content + zlib.crc32(content).to_bytes(4)) + b"\n"


@given(st.lists(contents, max_size=5), st.lists(st.integers(0, 3000)))
def test_frames_survive_being_cut_into_any_pieces(sent, cuts):
    stream = b"".join(Frame(*content).encode() for content in sent)
    edges = [0, *sorted(cuts), None]
    assert parse(*(stream[start:end] for start, end in itertools.pairwise(edges))) == sent


def test_the_largest_frame_survives_one_byte_at_a_time():
    content = (frames.ROWS, 1, 2, bytes(3 + frames.ROWS_PER_FRAME * frames.HEAD_COLUMNS))
    assert parse(*(bytes([byte]) for byte in b"x" * 5000 + Frame(*content).encode())) == [content]


@given(st.lists(st.tuples(noise, contents), max_size=5), noise)
def test_noise_between_frames_costs_no_frame_and_makes_none(parts, tail):
    assert parse(*(junk + Frame(*content).encode() for junk, content in parts), tail) == [part[1] for part in parts]


@given(contents, contents, st.data())
def test_a_damaged_frame_never_becomes_another_and_spares_the_next(first, second, data):
    line = bytearray(Frame(*first).encode())
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(line)))
        line[start : start + data.draw(st.integers(0, 3))] = data.draw(noise)[:3]
    assert parse(bytes(line), Frame(*second).encode()) in ([second], [first, second])


def test_no_single_flipped_bit_changes_a_frame():
    content = (frames.STATUS, 99, 5, bytes(7))
    line = Frame(*content).encode()
    for index, bit in itertools.product(range(len(line)), range(8)):
        assert parse(line[:index] + bytes([line[index] ^ 1 << bit]) + line[index + 1 :]) in ([], [content])


def test_an_endless_line_takes_bounded_memory():
    parser = Parser()
    for _ in range(1000):
        parser.feed(b"~" + b"A" * 1000)
    assert len(parser._pending) < 2000


@given(st.integers(0, 0xFFFF), st.integers(1, 0x7FFF))
def test_sequence_numbers_wrap(start, ahead):
    later = (start + ahead) & 0xFFFF
    assert is_later(later, start) and not is_later(start, later) and not is_later(start, start)
