"""`sigstation doctor`."""

import sys
from pathlib import Path

import click

from station.cli.station_options import config_option

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_INDENT = "\n" + " " * 22


@click.command()
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(config_path: Path, as_json: bool) -> None:
    """Try the scanner or camera, bridge, broker, certificates, clock, disk, store and model.

    Each failure comes with its remedy. Exits 1 if a check failed; warnings alone exit 0.
    """
    import msgspec

    from station.doctor import examine

    findings = []
    for finding in examine(config_path):
        findings.append(finding)
        if not as_json:
            status = click.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
            words = finding.detail + (f" [{finding.code}]\n{finding.remedy}" if finding.code else "")
            click.echo(f"{status} {finding.check:12} " + words.replace("\n", _INDENT))
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        click.echo(msgspec.json.encode({"ok": healthy, "checks": findings}))
    sys.exit(0 if healthy else 1)
