"""A bad picture is captured again, with the reason why."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from station import Image, UnusableImage, find_signatures
from station.imaging.extract import extract
from tests.imaging.paper import at_dpi, clean, crop, grainy, ink, likeness, reason, sheet

GREY = crop().pixels


def blot(pixels, shade, axes=(60, 35)):
    layer = np.full_like(pixels, 255)
    cv2.ellipse(layer, (pixels.shape[1] // 2, pixels.shape[0] // 2), axes, 20, 0, 360, shade, -1)
    return np.minimum(pixels, cv2.GaussianBlur(layer, (0, 0), 3))


def printed(words, size_px=30, ruled=True):
    pixels = sheet(700, 220)
    cv2.putText(pixels, words, (30, 170), 30, cv2.FontFace("sans"), size_px)
    return cv2.line(pixels, (20, 110), (680, 110), 30, 2) if ruled else pixels


def dusty(pixels, specks):
    pixels, rng = pixels.copy(), np.random.default_rng(1)
    for x, y in rng.random((specks, 2)) * pixels.shape[::-1]:
        pixels[int(y) : int(y) + rng.integers(1, 3), int(x) : int(x) + rng.integers(1, 3)] = 20
    return pixels


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (lambda: sheet(600, 200), "blank"),
        (lambda: grainy(sheet(600, 200), deviation=6), "blank"),
        (lambda: grainy(sheet(2100, 2900)), "blank"),
        (lambda: dusty(sheet(600, 200), 25), "blank"),
        (lambda: grainy(GREY, shade=0.04), "too_dark"),
        (lambda: grainy(255 - ~GREY // 12, deviation=1), "too_faint"),
        (lambda: grainy(blot(sheet(600, 200), 140)), "smudged"),
        (lambda: blot(GREY, 40, (110, 50)), "smudged"),
        (lambda: cv2.GaussianBlur(GREY, (0, 0), 3), "blurred"),
        (lambda: grainy(cv2.GaussianBlur(GREY, (0, 0), 3), deviation=2), "blurred"),
        (lambda: grainy(cv2.GaussianBlur(GREY, (0, 0), 4), deviation=1), "blurred"),
        (lambda: cv2.blur(GREY, (15, 1)), "blurred"),
        (lambda: grainy(printed("Sign here")), "only_print"),
        (lambda: printed("Authorised signatory", ruled=False), "only_print"),
        (lambda: printed("John Smith", 64, ruled=False), "only_print"),
        (lambda: cv2.rectangle(sheet(600, 200), (20, 20), (580, 180), 40, 2), "only_print"),
    ],
)
def test_the_reason_names_the_fault(picture, expected):
    assert reason(picture()) == expected


@pytest.mark.parametrize(("scanned_at", "tagged"), [(60, 60), (75, 75), (40, None)])
def test_too_few_pixels(scanned_at, tagged):
    assert reason(at_dpi(GREY, scanned_at), tagged) == "too_coarse"


def test_a_blurred_photograph_is_not_made_sharp_by_shrinking_it():
    assert reason(cv2.GaussianBlur(at_dpi(GREY, 512), (0, 0), 8), None) == "blurred"


@pytest.mark.parametrize(
    "picture",
    [
        lambda: grainy(GREY, 0.7, 6),
        lambda: grainy(255 - ~GREY // 3),
        lambda: cv2.GaussianBlur(GREY, (0, 0), 1),
        lambda: dusty(np.pad(GREY, 80, constant_values=255), 150),
    ],
)
def test_an_imperfect_picture_is_still_used(picture):
    signature = extract(Image(picture(), 256))
    assert likeness(signature, clean()) > 0.93
    assert signature.grey.shape[1] < clean().grey.shape[1] + 40


def test_darkness_is_levelled_by_a_gain_alone():
    pale = extract(Image(255 - ~GREY // 2, 256))
    assert pale.grey.shape == clean().grey.shape
    assert np.abs(pale.grey.astype(int) - clean().grey)[clean().grey < 200].max() < 8
    assert len(np.unique(pale.grey)) > 40


def test_two_signatures_on_a_crop_are_ambiguous():
    assert reason(sheet(900, 780, (ink(1), 20, 10), (ink(2), 20, 770 - len(ink(2))))) == "ambiguous"


@settings(max_examples=25)
@given(st.integers(1, 700), st.integers(1, 300), st.sampled_from([None, 100, 256, 600]), st.floats(0, 1), st.booleans())
def test_noise_of_any_shape_is_never_a_signature_or_a_crash(width, height, dpi, cover, colour):
    shape = (height, width, 3) if colour else (height, width)
    image = Image((np.random.default_rng(0).random(shape) > cover).astype(np.uint8) * 255, dpi)
    assert all(box.within(image.pixels) == box for box in find_signatures(image))
    with pytest.raises(UnusableImage):
        extract(image)
