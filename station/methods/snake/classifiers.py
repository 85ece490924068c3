"""From the three measures of a pair to one similarity. Higher means genuine."""

import threading
from importlib import import_module
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from station.arrays import Array
from station.errors import StationError

PERCEPTRON_FILE = "perceptron.tflite"
TAKAGI_SUGENO_FILE = "takagi-sugeno.json"

_Three = tuple[float, float, float]


class Classifier(Protocol):
    def similarities(self, measures: Array) -> Array:
        """One for each row of f_c, f_d, f_e."""


def inputs_of(measures: Array) -> Array:
    """float32: the measures, each from 0 for no likeness to 1 for a perfect fit."""
    return (measures * (1, 1, -0.01) + (0, 0, 1)).astype(np.float32)


def require_litert() -> None:
    try:
        import_module("ai_edge_litert.interpreter")
    except ImportError as error:
        raise StationError(
            "missing_extra",
            "The snake-*-mlp methods run on LiteRT. Install it with: pip install 'signature-station[tflite]', "
            "or choose a snake-*-ts method, which needs nothing more.",
        ) from error


class Perceptron:
    """The 3-10-1 network on LiteRT. Its output is taken before the last sigmoid, which would saturate the score."""

    def __init__(self, folder: Path) -> None:
        require_litert()
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        self._interpreter = Interpreter(
            model_content=(folder / PERCEPTRON_FILE).read_bytes(),
            # The default delegate announces itself on stderr, and has nothing to gain on 51 parameters.
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._output = self._interpreter.get_output_details()[0]["index"]
        self._lock = threading.Lock()  # an interpreter has one set of tensors

    def similarities(self, measures: Array) -> Array:
        return np.array([self._run(row[None]) for row in inputs_of(measures)])

    def _run(self, row: Array) -> float:
        with self._lock:
            self._interpreter.set_tensor(self._input, row)
            self._interpreter.invoke()
            return float(self._interpreter.get_tensor(self._output).item())


class TakagiSugeno(msgspec.Struct, frozen=True):
    """Three first-order rules: IF x_k is A_k THEN y_k = c_k + d_k x_k, where A_k is a Gaussian of a_k and b_k."""

    centres: _Three  # a
    widths: _Three  # b
    intercepts: _Three  # c
    slopes: _Three  # d
    offset: float  # added to the sum, to put the scale's zero where the perceptron has it

    @classmethod
    def load(cls, folder: Path) -> "TakagiSugeno":
        return msgspec.json.decode((folder / TAKAGI_SUGENO_FILE).read_bytes(), type=cls)

    def similarities(self, measures: Array) -> Array:
        inputs = inputs_of(measures)
        memberships = np.exp(-((inputs - self.centres) ** 2) / self.widths)
        return np.asarray((memberships * (inputs * self.slopes + self.intercepts)).sum(axis=1) + self.offset)
