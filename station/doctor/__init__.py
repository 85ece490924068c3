"""Try each part of a station, and give a remedy for each that fails. Nothing is created, so no key is made."""

from collections.abc import Iterator
from pathlib import Path

from station.config.forms import FormConfig
from station.config.load import ConfigError, load_config
from station.doctor import broker, devices, machine
from station.doctor.finding import Finding, attempt


def examine(config_path: Path) -> Iterator[Finding]:
    """Each finding as soon as it is made: a scanner may take a while."""
    try:
        config = load_config(config_path, {FormConfig: FormConfig.load})
    except ConfigError as error:
        yield Finding("config", "failed", error.message, error.code, "Correct the file. Nothing else was tried.")
        return
    yield Finding("config", "ok", f"{config_path} has no mistakes")
    yield from machine.user(config.station.state_dir)
    yield from devices.examine(config)
    yield from broker.examine(config)
    yield attempt("clock", machine.clock)
    yield attempt("disk", lambda: machine.disk(config.station.state_dir))
    yield attempt("store", lambda: machine.store(config))
    yield attempt("model", lambda: machine.model(config.verifier))
