"""`sigstation restore`."""

from pathlib import Path

import click

from station.cli.station_options import config_option, operator_option


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.confirmation_option(prompt="Signers erased or changed since the backup will be as they were. Go on?")
@operator_option
@config_option
def command(file: Path, operator: str, config_path: Path) -> None:
    """Bring back the backup FILE, even while the station runs.

    A sound store keeps its audit log and its newer signers, and gets the backup's specimens. A damaged or lost one
    is replaced.
    """
    from station.config.load import load_config
    from station.store.backup import restore

    restored = restore(load_config(config_path), file, operator)
    if restored.log_kept:
        click.echo(f"Put back the specimens of {restored.signers} signers. Later audit rows and signers were kept.")
    else:
        click.echo(f"The backup is now the store, with {restored.signers} signers. Repeat any erasure made since.")
    if restored.set_aside:
        click.echo(f"The old store is {restored.set_aside}. Erasure does not reach it: delete it when you can.")
