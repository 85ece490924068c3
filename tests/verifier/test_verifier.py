import shutil
from dataclasses import replace

import numpy as np
import pytest

from station import Outcome, Policy, StationError, Verifier
from station.enrolment import review
from station.methods import SHIPPED_MODELS
from tests.verifier.generated import forged, genuine, specimens


@pytest.fixture(scope="module")
def verifier():
    return Verifier()


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_the_owner_is_accepted_and_nobody_else(verifier, count):
    for writer in range(3):
        reference = verifier.enrol(specimens(writer, count))
        assert verifier.verify(reference, genuine(writer, 20)).outcome is Outcome.ACCEPT
        assert verifier.verify(reference, forged(writer, 0)).outcome is not Outcome.ACCEPT
        assert verifier.verify(reference, genuine(writer + 1, 0)).outcome is not Outcome.ACCEPT


def test_with_five_specimens_strangers_are_rejected(verifier):
    reference = verifier.enrol(specimens(0))
    assert {verifier.verify(reference, genuine(writer, 0)).outcome for writer in range(1, 6)} == {Outcome.REJECT}


def test_duplicate_specimens_count_once(verifier):
    once = verifier.verify(verifier.enrol(specimens(0, 2)), genuine(0, 20))
    assert verifier.verify(verifier.enrol([*specimens(0, 2), replace(genuine(0, 0))]), genuine(0, 20)) == once


def test_a_specimen_as_the_probe_is_referred(verifier):
    result = verifier.verify(verifier.enrol(specimens(0)), replace(genuine(0, 3)))
    assert (result.outcome, result.reasons) == (Outcome.REFER, ("copy_of_specimen",))


def test_a_policy_can_be_stricter_for_one_verification(verifier):
    result = verifier.verify(verifier.enrol(specimens(0)), genuine(0, 20), Policy(forgeries_accepted=0))
    assert result.outcome is Outcome.REFER


@pytest.mark.parametrize("count", [0, 51])
def test_the_number_of_specimens_is_bounded(verifier, count):
    with pytest.raises(StationError, match=f"{count} specimens"):
        verifier.enrol([genuine(0, 0)] * count)


def test_a_reference_belongs_to_its_model(verifier):
    with pytest.raises(StationError, match="Another model"):
        verifier.verify(Verifier("density").enrol(specimens(0)), genuine(0, 20))


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(StationError, match="snake-fuzzy-ts"):
        Verifier("snake")


@pytest.mark.parametrize("name", ["parameters.npz", "calibration.json"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_model_is_named(tmp_path, name, kept):
    path = shutil.copytree(SHIPPED_MODELS / "elastic", tmp_path / "elastic") / name
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(StationError, match=str(tmp_path)):
        Verifier(models=tmp_path)


def test_a_model_of_a_later_format_is_refused(tmp_path):
    path = shutil.copytree(SHIPPED_MODELS / "elastic", tmp_path / "elastic") / "parameters.npz"
    np.savez(path, **{**np.load(path), "format": 99})
    with pytest.raises(StationError, match="format 99"):
        Verifier(models=tmp_path)


def test_stray_files_beside_a_model_do_not_change_its_name(verifier, tmp_path):
    folder = shutil.copytree(SHIPPED_MODELS / "elastic", tmp_path / "elastic")
    (folder / ".DS_Store").write_text("x")
    (folder / "notes").mkdir()
    assert Verifier(models=tmp_path).model == verifier.model


def findings(verifier, signatures):
    return [(finding.specimen, finding.code, finding.refused) for finding in review(verifier, signatures)]


@pytest.mark.parametrize("count", [1, 2, 9])
def test_review_passes_one_persons_specimens(verifier, count):
    assert findings(verifier, specimens(0, count)) == []


def test_review_warns_of_a_duplicate(verifier):
    assert findings(verifier, [*specimens(0, 2), genuine(0, 0)]) == [(2, "duplicate_specimen", False)]


def test_review_refuses_a_stranger_among_specimens_that_agree(verifier):
    assert findings(verifier, [*specimens(0, 3), genuine(1, 0)]) == [(3, "another_signer", True)]


def test_review_only_warns_where_it_cannot_tell_which_is_the_stranger(verifier):
    expected = [(0, "unlike_others", False), (1, "unlike_others", False)]
    assert findings(verifier, [genuine(0, 0), genuine(1, 0)]) == expected
