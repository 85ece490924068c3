"""`python -m firmware_bridge`: simulate a counter, or write out the files for a Pico."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click
import PIL.Image

from firmware_bridge import frames, signals, wiring
from firmware_bridge.simulator import Simulator, SimulatorError

ON_THE_PICO = ("__init__", "board", "frames", "signals", "wiring")
_LAMPS = ((signals.GREEN, "green"), (signals.AMBER, "yellow"), (signals.RED, "red"))


@click.group()
def main() -> None:
    """The bridge's simulator and firmware."""


@main.command()
@click.argument("port", type=click.Path(path_type=Path))
@click.option("--head", type=click.Path(exists=True, dir_okay=False), help="A picture for the scan head to send.")
def simulate(port: Path, head: str | None) -> None:
    """Run the firmware behind PORT, a link to create and to give the station as bridge.port."""

    def draw() -> None:
        lamps = " ".join(click.style("●", fg=colour) if board.lamps & lamp else "○" for lamp, colour in _LAMPS)
        paper = "paper" if board.paper else "no paper"
        notes = f"{'♪' if board.buzzing else ' '}  {paper}{'' if board.plugged else ', unplugged'}"
        click.echo(f"\r{lamps}  {notes:24}", nl=False)

    try:
        board = Simulator(port, draw)
        if head:
            board.load_head(_head_pixels(head))
        keys: dict[str, Callable[[], None]] = {
            "s": lambda: board.press(wiring.SCAN_BUTTON),
            "c": lambda: board.press(wiring.CANCEL_BUTTON),
            "p": lambda: board.set_contact(wiring.PAPER_SENSOR, not board.paper),
            "r": board.reset,
            "u": lambda: board.unplug() if board.plugged else board.plug(),
        }
        click.echo(f"The bridge is at {port}. Keys: s scan, c cancel, p paper on/off, r reset, u unplug/plug, q quit")
        with board:
            while (key := click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)) not in ("q", ""):
                if key in keys:
                    keys[key]()
                    draw()
    except (SimulatorError, OSError) as error:
        raise click.ClickException(str(error)) from error
    click.echo()


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def firmware(folder: Path) -> None:
    """Write into FOLDER the files to copy onto a Pico that has MicroPython."""
    source = Path(__file__).parent
    try:
        (folder / source.name).mkdir(parents=True)
        for name in ON_THE_PICO:
            shutil.copyfile(source / f"{name}.py", folder / source.name / f"{name}.py")
        shutil.copyfile(source / "pico.py", folder / "main.py")
    except OSError as error:
        raise click.ClickException(f"{error}. Name a new folder.") from error
    click.echo(f"Copy main.py and {source.name}/ from {folder} to the Pico.")


def _head_pixels(path: str) -> bytes:
    """Shrunk to the head's window where it is larger, and centred on white."""
    window = (frames.HEAD_COLUMNS, frames.HEAD_ROWS)
    picture = PIL.Image.open(path).convert("L")
    picture.thumbnail(window)
    paper = PIL.Image.new("L", window, 255)
    paper.paste(picture, ((window[0] - picture.width) // 2, (window[1] - picture.height) // 2))
    return paper.tobytes()


if __name__ == "__main__":
    main(prog_name="python -m firmware_bridge")
