"""The ways of comparing signatures, by name."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from station.errors import StationError

if TYPE_CHECKING:
    from station.methods.method import Method

DEFAULT_METHOD = "elastic"
METHODS = (DEFAULT_METHOD, "density", "snake-crisp-mlp", "snake-crisp-ts", "snake-fuzzy-mlp", "snake-fuzzy-ts")
SHIPPED_MODELS = Path(__file__).parent.parent / "models"


def load_method(name: str, folder: Path) -> "Method[Any, Any, Any]":
    """The named method with the parameters in its own folder of a model. Only that method's code is imported."""
    if name not in METHODS:
        raise StationError("unknown_method", f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    if name == "elastic":
        from station.methods.elastic import Elastic

        return Elastic.load(folder)
    if name == "density":
        from station.methods.density import Density

        return Density()
    from station.methods.snake import Snake

    return Snake.load(name, folder)
