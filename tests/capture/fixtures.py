import io
import os

import numpy as np
import PIL.Image
import pytest

from station.errors import StationError


def pixels_of(png):
    return np.asarray(PIL.Image.open(io.BytesIO(png)))


def failure_of(action):
    with pytest.raises(StationError) as caught:
        action()
    return caught.value


@pytest.fixture
def glass(tmp_path, monkeypatch):
    """The file that SANE's pnm backend scans. Only that backend and `test` are loaded, so none uses the network."""
    (tmp_path / "sane").mkdir()
    (tmp_path / "sane/dll.conf").write_text("pnm\ntest\n")
    monkeypatch.setenv("SANE_CONFIG_DIR", str(tmp_path / "sane"))
    return tmp_path / "glass.pgm"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script on the path, in place of a program whose misbehaviour cannot be had otherwise."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def put(name, script):
        (folder / name).write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}\n")
        (folder / name).chmod(0o755)

    return put
