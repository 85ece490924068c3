from dataclasses import replace

import pytest

from station import Outcome, Verifier, read_image, synthetic
from tests.snake.test_classifiers import SNAKES


@pytest.fixture(scope="module")
def signatures():
    extract = Verifier(SNAKES[0]).extract
    return [[extract(read_image(synthetic.genuine(writer, sample))) for sample in range(4)] for writer in range(4)]


@pytest.mark.parametrize("method", SNAKES)
@pytest.mark.parametrize("count", [1, 3])
def test_the_signer_outscores_every_stranger_and_no_stranger_is_accepted(signatures, method, count):
    verifier = Verifier(method)
    for own in signatures:
        reference = verifier.enrol(own[:count])
        genuine = verifier.verify(reference, own[-1])
        strangers = [verifier.verify(reference, other[-1]) for other in signatures if other is not own]
        assert genuine.outcome != Outcome.REJECT
        assert genuine.score > max(result.score for result in strangers)
        assert Outcome.ACCEPT not in {result.outcome for result in strangers}


def test_a_probe_of_unknown_size_scores_as_one_of_known_size(signatures):
    verifier = Verifier("snake-fuzzy-ts")
    reference = verifier.enrol(signatures[0][:3])
    unsized = verifier.extract(replace(read_image(synthetic.genuine(0, 3)), dpi=None))
    assert not unsized.sized
    expected = verifier.verify(reference, signatures[0][3]).score
    assert verifier.verify(reference, unsized).score == pytest.approx(expected, rel=0.08)
