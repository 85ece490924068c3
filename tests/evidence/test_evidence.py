import io
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from station import Outcome, Signature, Verifier, read_image, synthetic
from station.evidence import evidence_png
from station.imaging.extract import extract
from station.methods import METHODS


def signed(writer, sample):
    return extract(read_image(synthetic.genuine(writer, sample)))


def pixels_of(png):
    return np.asarray(PIL.Image.open(io.BytesIO(png), formats=["PNG"])).astype(int)


def dark_red_px(png):
    red, green, _ = pixels_of(png)[60:].transpose(2, 0, 1)  # below the banner
    return ((red - green > 90) & (green < 70)).sum()


@pytest.mark.parametrize("method", METHODS)
def test_a_stranger_shows_more_disagreement_than_the_signer(method):
    verifier = Verifier(method)
    reference = verifier.enrol([signed(0, 0), signed(0, 1)])
    genuine, stranger = (evidence_png(verifier, reference, probe) for probe in (signed(0, 2), signed(1, 0)))
    assert dark_red_px(stranger) > 1.5 * dark_red_px(genuine)


def test_an_added_stroke_is_where_the_disagreement_lies():
    verifier, specimen = Verifier("snake-fuzzy-ts"), signed(0, 0)
    height, width = specimen.grey.shape
    grey = np.pad(specimen.grey, ((0, 50), (0, 0)), constant_values=255)
    cv2.line(grey, (width // 3, height + 30), (2 * width // 3, height + 30), 50, 3)
    fit = verifier.explain(verifier.enrol([signed(1, 0), specimen]), Signature(grey))
    added = fit.probe_points[:, 1] > height + 20
    assert fit.specimen == 1
    assert fit.probe_disagreement[added].mean() > 0.8
    assert fit.probe_disagreement[~added].mean() < 0.2


def test_the_banner_shows_the_verdict_that_was_given():
    verifier, probe = Verifier("density"), signed(0, 1)
    reference = verifier.enrol([signed(0, 0)])
    result = verifier.verify(reference, probe)
    given = [replace(result, outcome=outcome, reasons=("a_new_reason",)) for outcome in Outcome]
    assert len({tuple(pixels_of(evidence_png(verifier, reference, probe, verdict))[2, 2]) for verdict in given}) == 3


@pytest.mark.parametrize("shape", [(20, 2400), (2400, 20), (17, 17)])
def test_the_picture_keeps_its_size_whatever_the_probes_shape(shape):
    verifier = Verifier("snake-crisp-ts")
    grey = cv2.line(np.full(shape, 255, np.uint8), (8, 8), (shape[1] - 8, shape[0] - 8), 50, 3)
    height, width, _ = pixels_of(evidence_png(verifier, verifier.enrol([signed(0, 0)]), Signature(grey))).shape
    assert 800 < height < 1300
    assert width < 1300
