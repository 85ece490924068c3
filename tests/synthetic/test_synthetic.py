import io

import numpy as np
import PIL.Image
import pytest

from station import UnusableImage, Verifier, read_image, synthetic
from station.imaging.extract import extract
from station.safeguards import referral_reasons

WRITERS = range(6)


def signature(data):
    return extract(read_image(data))


@pytest.mark.parametrize("data", [synthetic.genuine(1, 2), synthetic.forged(1, 2), synthetic.blank()], ids=range(3))
def test_every_file_has_its_resolution_and_says_that_it_is_generated(data):
    picture = PIL.Image.open(io.BytesIO(data))
    assert picture.info["dpi"] == pytest.approx((256, 256), abs=0.1)
    assert "Generated" in picture.info["Comment"]


def test_the_numbers_alone_decide_the_picture():
    assert synthetic.genuine(3, 4) == synthetic.genuine(3, 4)
    assert len({synthetic.genuine(3, 4), synthetic.genuine(4, 3), synthetic.genuine(3, 5), synthetic.forged(3, 4)}) == 4


def test_the_blank_is_unusable():
    with pytest.raises(UnusableImage, match="ink"):
        signature(synthetic.blank())


@pytest.mark.parametrize("writer", WRITERS)
def test_repeats_are_of_a_natural_size_and_neither_copies_nor_too_simple(writer):
    *specimens, probe = (signature(synthetic.genuine(writer, sample)) for sample in range(4))
    assert 28 < probe.grey.shape[1] / 256 * 25.4 < 65
    assert referral_reasons(specimens, probe) == ()


def test_the_default_method_ranks_owners_above_forgers_above_strangers():
    verifier = Verifier()
    scores = []
    for writer in WRITERS:
        reference = verifier.enrol(signature(synthetic.genuine(writer, sample)) for sample in range(3))
        probes = synthetic.genuine(writer, 9), synthetic.forged(writer, 0), synthetic.genuine(writer + 1, 0)
        scores.append([verifier.verify(reference, signature(probe)).score for probe in probes])
    owners, forgers, strangers = np.transpose(scores)
    assert owners.min() > forgers.max()
    assert forgers.mean() > strangers.mean()
