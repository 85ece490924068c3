"""Gradient descent for the snakes' two classifiers, on cross-entropy with both classes weighing the same.

Both are kept monotonic, so that a better fit never lowers the score: pairs far from any seen in training, such as a
scribble or a near-perfect match, then still fall on the right side.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from station.arrays import Array
from station.methods.snake.classifiers import TakagiSugeno

HIDDEN_UNITS = 10
_STEPS = 1500  # the paper's training error settles in about 1000
_RATE = 0.01  # the paper's
_DECAY = 1e-2  # of the perceptron's hidden weights: it keeps the units off their flat ends
_GOOD_QUANTILE = 0.7  # of genuine signatures: about where the default policy starts to accept

# From parameters to the outputs, and to a function from the loss's gradient at the outputs to that at the parameters.
_Model: TypeAlias = Callable[[list[Array]], tuple[Array, Callable[[Array], list[Array]]]]


def _sigmoid(values: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))


def _descend(model: _Model, parameters: list[Array], floors: list[float], genuine: int, strangers: int) -> None:
    """Adam (Kingma and Ba) on the whole batch, in place, holding each parameter at or above its floor."""
    labels = np.repeat([1, 0], [genuine, strangers])
    weights = np.where(labels, 0.5 / genuine, 0.5 / strangers)
    moments = [np.zeros((2, *parameter.shape)) for parameter in parameters]
    for step in range(1, _STEPS + 1):
        outputs, backward = model(parameters)
        gradients = backward(weights * (_sigmoid(outputs) - labels))
        for parameter, gradient, (mean, square), floor in zip(parameters, gradients, moments, floors, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            parameter -= _RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            np.maximum(parameter, floor, out=parameter)


def _scale(outputs: Array, genuine: int) -> tuple[float, float]:
    """The gain and offset that give the median stranger 0, and a good genuine signature 1.

    Thresholds are measured on other fits than the one that is shipped, and descent leaves each fit its own scale. So
    the scale is pinned near the two thresholds.
    """
    stranger, good = np.median(outputs[genuine:]), np.quantile(outputs[:genuine], _GOOD_QUANTILE)
    gain = 1 / max(float(good - stranger), 1e-6)
    return gain, -gain * float(stranger)


def fit_perceptron(genuine: Array, strangers: Array, seed: int) -> tuple[Array, Array, Array, Array]:
    """The hidden layer's weights (10 x 3) and biases, and the output's weights (1 x 10) and bias."""
    raw = np.concatenate([genuine, strangers])
    centre, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-3
    inputs = (raw - centre) / spread

    def model(parameters: list[Array]) -> tuple[Array, Callable[[Array], list[Array]]]:
        weights, biases, out_weights, out_bias = parameters
        hidden = _sigmoid(inputs @ weights.T + biases)

        def backward(errors: Array) -> list[Array]:
            inner = errors[:, None] * out_weights * hidden * (1 - hidden)
            return [inner.T @ inputs + _DECAY * weights, inner.sum(axis=0), errors @ hidden, errors.sum(keepdims=True)]

        return hidden @ out_weights + out_bias, backward

    weights = np.random.default_rng(seed).uniform(0, 0.6, (HIDDEN_UNITS, 3))
    biases, out_weights = np.linspace(-3, 3, HIDDEN_UNITS), np.ones(HIDDEN_UNITS)
    out_bias = np.array([-HIDDEN_UNITS / 2])
    parameters = [weights, biases, out_weights, out_bias]
    _descend(model, parameters, [0, -np.inf, 0, -np.inf], len(genuine), len(strangers))
    gain, offset = _scale(model(parameters)[0], len(genuine))
    return weights / spread, biases - weights @ (centre / spread), gain * out_weights[None], gain * out_bias + offset


def fit_takagi_sugeno(genuine: Array, strangers: Array) -> TakagiSugeno:
    inputs = np.concatenate([genuine, strangers])

    def model(parameters: list[Array]) -> tuple[Array, Callable[[Array], list[Array]]]:
        centres, widths, intercepts, slopes, bias = parameters
        offsets = inputs - centres
        memberships = np.exp(-(offsets**2) / widths)
        rules = memberships * (intercepts + slopes * inputs)

        def backward(errors: Array) -> list[Array]:
            return [
                errors @ (rules * 2 * offsets / widths),
                errors @ (rules * (offsets / widths) ** 2),
                errors @ memberships,
                errors @ (memberships * inputs),
                errors.sum(keepdims=True),
            ]

        return rules.sum(axis=1) + bias, backward

    # A centre of at least 1, the best input, leaves every input on the rising side of its Gaussian.
    parameters = [np.ones(3), np.ones(3), np.full(3, 2.0), np.full(3, 6.0), np.full(1, -12.0)]
    _descend(model, parameters, [1, 0.01, 0, 0, -np.inf], len(genuine), len(strangers))
    gain, offset = _scale(model(parameters)[0], len(genuine))
    centres, widths, intercepts, slopes, bias = parameters
    a, b, c, d = (tuple(values.tolist()) for values in (centres, widths, gain * intercepts, gain * slopes))
    return TakagiSugeno(a, b, c, d, gain * float(bias[0]) + offset)
