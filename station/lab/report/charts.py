"""Small charts as inline SVG."""

from collections.abc import Mapping, Sequence
from html import escape
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from station.arrays import Array

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_LEFT, _TOP, _WIDTH, _HEIGHT = 46, 10, 290, 250
_DET_TICKS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)
_BINS = 60
_probit = np.vectorize(NormalDist().inv_cdf)


class _Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: dict[float, str]

    def share(self, values: Array | float) -> Array:
        return np.asarray((np.asarray(values) - self.low) / (self.high - self.low))


def det_chart(title: str, curves: Mapping[str, tuple[Array, Array]]) -> str:
    """False rejections against false acceptances on normal-deviate axes. Equal errors lie on the dashed diagonal."""
    least, most = _DET_TICKS[0] / 2, _DET_TICKS[-1]
    ticks = {float(_probit(tick)): f"{100 * tick:g}" for tick in _DET_TICKS}
    ends = _probit([least, most])
    x, y = (_Axis(name, ends[0], ends[1], ticks) for name in ("Impostors accepted, %", "Genuine rejected, %"))
    shapes = [_line(x.share(ends), y.share(ends), 'stroke="#999" stroke-dasharray="4"')]
    for index, (far, frr) in enumerate(curves.values()):
        # Thinned on the chart's own scale, so that a curve of a million scores stays small and keeps its tails.
        points = np.clip([far, frr], least, most)
        points = points[:, np.any(np.diff(np.rint(25 * np.log(points)), prepend=np.inf) != 0, axis=0)]
        across, up = _probit(points)
        shapes.append(_line(x.share(across), y.share(up), f'stroke="{_colour(index)}" stroke-width="1.6"'))
    return _figure(title, x, y, shapes, list(curves))


def histogram(title: str, scores: Mapping[str, Array], thresholds: Sequence[float]) -> str:
    """The spread of each population's finite scores, with a dashed line at each finite threshold."""
    finite = {name: values[np.isfinite(values)] for name, values in scores.items() if np.isfinite(values).any()}
    if not finite:
        return ""
    marks = [threshold for threshold in thresholds if np.isfinite(threshold)]
    ends = np.concatenate([marks, *(np.percentile(values, [0.5, 99.5]) for values in finite.values())])
    edges = np.histogram_bin_edges(ends, _BINS)
    shares = [np.histogram(v.clip(edges[0], edges[-1]), edges)[0] / len(v) for v in finite.values()]
    x = _axis("Score", edges[0], edges[-1], 1)
    y = _axis("Probes, %", 0, 1.05 * float(np.max(shares)), 100)
    shapes = [
        _line(
            x.share(np.repeat(edges, 2)),
            y.share(np.pad(np.repeat(share, 2), 1)),
            f'stroke="{_colour(index)}" fill="{_colour(index)}" fill-opacity="0.25"',
        )
        for index, share in enumerate(shares)
    ]
    shapes += [_line(x.share(np.full(2, mark)), np.arange(2), 'stroke="#333" stroke-dasharray="4"') for mark in marks]
    return _figure(title, x, y, shapes, list(finite))


def _axis(title: str, low: float, high: float, scale: float) -> _Axis:
    """With about five ticks at round numbers."""
    unit = 10 ** np.floor(np.log10((high - low) / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6.01)
    ticks = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0  # adding zero turns -0 into 0
    return _Axis(title, low, high, {tick: f"{scale * tick:g}" for tick in ticks})


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _line(across: Array, up: Array, style: str) -> str:
    points = (f"{_LEFT + _WIDTH * x:.1f},{_TOP + _HEIGHT * (1 - y):.1f}" for x, y in zip(across, up, strict=True))
    return f'<polyline points="{" ".join(points)}" {style}/>'


def _figure(title: str, x: _Axis, y: _Axis, shapes: list[str], names: list[str]) -> str:
    bottom, grid, labels = _TOP + _HEIGHT, [], []
    for value, label in x.ticks.items():
        grid.append(_line(x.share(np.full(2, value)), np.arange(2), 'stroke="#e4e4e4"'))
        labels.append(f'<text x="{_LEFT + _WIDTH * x.share(value):.1f}" y="{bottom + 15}">{label}</text>')
    for value, label in y.ticks.items():
        grid.append(_line(np.arange(2), y.share(np.full(2, value)), 'stroke="#e4e4e4"'))
        labels.append(f'<text x="{_LEFT - 14}" y="{bottom + 4 - _HEIGHT * y.share(value):.1f}">{label}</text>')
    labels.append(f'<text x="{_LEFT + _WIDTH / 2}" y="{bottom + 32}">{x.title}</text>')
    labels.append(f'<text transform="translate(12 {_TOP + _HEIGHT / 2}) rotate(-90)">{y.title}</text>')
    legend = (
        f'<span><b style="color:{_colour(i)}">&#9632;</b>&nbsp;{escape(name)}</span>' for i, name in enumerate(names)
    )
    width, height = _LEFT + _WIDTH + 12, bottom + 38
    return (
        f'<figure class="chart"><figcaption>{escape(title)}</figcaption>'
        f'<svg role="img" aria-label="{escape(title)}" width="{width}" viewBox="0 0 {width} {height}">'
        f'<g fill="none">{"".join(grid + shapes)}</g><g font-size="11" text-anchor="middle">{"".join(labels)}</g></svg>'
        f"<div>{' '.join(legend)}</div></figure>"
    )
