"""Read and check a config file."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from station.config.reader import Mistake, Reader
from station.config.schema import Config
from station.errors import StationError

MAX_BYTES = 256 * 1024


class ConfigError(StationError):
    def __init__(self, path: Path, mistakes: list[Mistake]) -> None:
        self.mistakes = sorted(set(mistakes))
        lines = [f"{path}:{line}: {key + ': ' if key else ''}{problem}" for line, key, problem in self.mistakes]
        count = f"{len(lines)} mistakes" if len(lines) > 1 else "a mistake"
        super().__init__("bad_config", "\n".join([*lines, f"The config has {count}."]))


def load_config(path: str | PathLike[str], trials: Mapping[type, Callable[[Any], object]] | None = None) -> Config:
    """Raises ConfigError with every mistake. `trials` also opens the files named, and tests sections by their type."""
    path = Path(path)
    reader = Reader(path.absolute().parent, trials)
    config: Config = reader.read(_parse(path), Config)
    if reader.mistakes:
        raise ConfigError(path, reader.mistakes)
    return config


def _parse(path: Path) -> yaml.Node:
    line = 1
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            problem = f"the file is larger than {MAX_BYTES // 1024} kB"
        elif root := yaml.compose(data, yaml.SafeLoader):
            return root
        else:
            problem = "the file is empty; it needs at least `station: {id: counter-1}`"
    except OSError as error:
        problem = f"the file cannot be read: {error.strerror}"
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"this is not YAML: {error.problem}"
        if "'\\t'" in problem:
            problem += "; use spaces, not tabs"
    except yaml.YAMLError:
        problem = "the file holds bytes that are not text; save it as UTF-8"
    except RecursionError:
        problem = "the file is nested too deeply"
    raise ConfigError(path, [Mistake(line, "", problem)])
