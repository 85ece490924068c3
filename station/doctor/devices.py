"""The bridge and the capture source."""

from collections.abc import Iterator

from station.capture.source import Wait
from station.config.capture import ScanHeadConfig
from station.config.schema import Config
from station.counter.counter import open_source, source_name
from station.counter.panel import Panel
from station.doctor.finding import Finding, attempt


def examine(config: Config) -> Iterator[Finding]:
    panel = Panel(config.bridge) if config.bridge else None
    try:
        if panel:
            yield (bridge := attempt("bridge", lambda: _bridge(panel)))
            if bridge.status != "ok" and isinstance(config.capture, ScanHeadConfig):
                return
        if config.capture:
            source = open_source(config.capture, panel.link if panel else None, config.station.state_dir)
            yield attempt(source_name(config.capture), source.check)
    finally:
        if panel:
            panel.link.close()


def _bridge(panel: Panel) -> str:
    panel.await_board(Wait())
    return panel.health().detail
