"""The fixed-point method against the floating-point transcription."""

from itertools import product

import numpy as np
import pytest

from station import Signature, Verifier, read_image, synthetic
from station.methods.density import PAPER_THRESHOLDS_PERCENT, Density
from station.methods.density.classifier import Prototype
from station.methods.density.fixed import ONE
from tests.density import transcription

EACH = 11


def check_agreement(files_by_writer):
    verifier = Verifier("density")
    signatures = [verifier.extract(read_image(file)) for files in files_by_writer for file in files]
    fixed = [Density().describe(signature) for signature in signatures]
    floating = np.array([transcription.densities(signature.grey) for signature in signatures])
    assert np.median(np.abs(np.array(fixed) / ONE - floating).max(axis=1)) < 1e-5

    ours, theirs = [], []
    for first, count, weighted in product(range(0, len(fixed), EACH), (1, 3, 5, 10), (False, True)):
        prototype = Prototype.of(fixed[first : first + count], weighted)
        likeness = transcription.likeness(floating[first : first + count], floating, weighted)
        for percent in PAPER_THRESHOLDS_PERCENT:
            ours += [prototype.accepts(probe, percent) for probe in fixed]
            theirs += list(likeness >= percent / 100)
    print(f"{np.not_equal(ours, theirs).sum()} of {len(ours)} decisions differ")
    assert 0.05 < np.mean(ours) < 0.95
    assert np.equal(ours, theirs).mean() >= 0.999


def test_decisions_agree_on_generated_signatures():
    check_agreement([[synthetic.genuine(writer, sample) for sample in range(EACH)] for writer in range(4)])


def test_decisions_agree_on_real_signatures(shared):
    writers = [
        writer for corpus in sorted((shared / "signatures").iterdir()) for writer in sorted(corpus.iterdir())[:2]
    ]
    check_agreement([sorted((writer / "genuine").iterdir())[:EACH] for writer in writers])


@pytest.mark.parametrize("shape", [(128, 512), (3, 700), (700, 3), (40, 40)])
def test_densities_agree_on_noise_that_reaches_the_edges_and_the_largest_gradients(shape):
    blocks = np.random.default_rng(0).choice(np.uint8([0, 255, 255, 90]), shape)
    grey = blocks.repeat(2, axis=0).repeat(2, axis=1)[: shape[0], : shape[1]]
    assert np.array(Density().describe(Signature(grey))) / ONE == pytest.approx(transcription.densities(grey), abs=1e-4)
