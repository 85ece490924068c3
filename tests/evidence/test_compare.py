import json
from pathlib import Path

import PIL.Image
import PIL.ImageOps
import pytest
from click.testing import CliRunner

from station import Verifier, read_image, synthetic
from station.cli import main
from station.methods import METHODS

SPECIMENS = [f"specimen-{sample}.png" for sample in range(5)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    files = {name: synthetic.genuine(0, sample) for sample, name in enumerate([*SPECIMENS, "genuine.png"])}
    files |= {"stranger.png": synthetic.genuine(1, 0), "blank.png": synthetic.blank(), "text.png": b"no image"}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with PIL.Image.open(folder / "stranger.png") as stranger:  # generated hands all lean right; this one leans left
        PIL.ImageOps.mirror(stranger).save(folder / "stranger.png", dpi=stranger.info["dpi"])
    return folder


@pytest.fixture
def compare(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda *arguments: CliRunner().invoke(main, ["compare", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("probe", "outcome", "reasons", "exit_code"),
    [
        ("genuine.png", "accept", [], 0),
        ("stranger.png", "reject", ["unlike_specimens"], 1),
        (SPECIMENS[0], "refer", ["copy_of_specimen"], 1),
        ("blank.png", "recapture", ["blank"], 1),
    ],
)
def test_the_four_outcomes(compare, probe, outcome, reasons, exit_code):
    arguments = [probe, *SPECIMENS, "--method", "snake-fuzzy-ts"]
    as_json, as_text = compare(*arguments, "--json"), compare(*arguments)
    printed = json.loads(as_json.stdout)
    assert (printed["outcome"], printed["reasons"]) == (outcome, reasons)
    assert (printed["score"] is None) == (outcome == "recapture")
    assert as_text.stdout.startswith(outcome)
    assert as_json.exit_code == as_text.exit_code == exit_code


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_verifiers_score_and_a_picture(compare, tmp_path, method):
    result = compare("genuine.png", SPECIMENS[0], "--method", method, "--json", "--evidence", tmp_path / "why.png")
    verifier = Verifier(method)
    specimen, probe = (verifier.extract(read_image(name)) for name in (SPECIMENS[0], "genuine.png"))
    assert json.loads(result.stdout)["score"] == verifier.verify(verifier.enrol([specimen]), probe).score
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (["genuine.png", SPECIMENS[0], "blank.png"], "unusable_specimen", "blank.png"),
        (["blank.png", "text.png"], "unreadable_image", "text.png"),
        (["absent.png", SPECIMENS[0]], "unreadable_image", "absent.png"),
        ([".", SPECIMENS[0]], "unreadable_image", "probe ."),
        (["genuine.png", SPECIMENS[0], "--method", "guess"], "unknown_method", "snake-fuzzy-ts"),
        (["genuine.png", SPECIMENS[0], "--models", "nowhere"], "bad_model", "nowhere"),
        (["genuine.png", SPECIMENS[0], "--dpi", "nan"], "bad_dpi", "nan"),
        (["genuine.png", SPECIMENS[0], "--evidence", "nowhere/why.png"], "cannot_write", "nowhere/why.png"),
    ],
)
def test_an_error_exits_2_and_names_its_cause(compare, arguments, code, named):
    as_json, as_text = compare(*arguments, "--json"), compare(*arguments)
    printed = json.loads(as_json.stdout)
    assert (printed["outcome"], printed["score"], printed["error"]["code"]) == (None, None, code)
    assert named in printed["error"]["message"]
    assert named in as_text.stderr
    assert not as_text.stdout
    assert as_json.exit_code == as_text.exit_code == 2


def test_the_evidence_never_replaces_an_input(compare):
    before = Path(SPECIMENS[0]).read_bytes()
    assert compare("genuine.png", SPECIMENS[0], "--evidence", f"./{SPECIMENS[0]}").exit_code == 2
    assert Path(SPECIMENS[0]).read_bytes() == before


def test_a_recapture_says_that_it_drew_no_evidence(compare, tmp_path):
    result = compare("blank.png", SPECIMENS[0], "--evidence", tmp_path / "why.png")
    assert "was not written" in result.stderr
    assert not (tmp_path / "why.png").exists()
