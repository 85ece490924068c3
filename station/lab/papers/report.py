"""The experiments' results as Markdown tables, and the ROC curves as an SVG file."""

from collections.abc import Mapping, Sequence

import numpy as np

from station.lab.papers.han_woo import Ratios, Setting
from station.lab.papers.velez import CHEQUE_FARS, Curve

_FAR_TICKS, _FRR_TICKS = range(0, 41, 5), range(0, 21, 5)  # per cent
_LEFT, _BOTTOM, _FAR_PX, _FRR_PX = 56, 320, 12, 15  # the origin, and pixels to one per cent
_COLOURS = {"crisp": "#0072b2", "fuzzy": "#d55e00"}
_DASHES = {"mlp": "none", "ts": "6 3"}


def density_table(ratios: Mapping[Setting, Ratios]) -> str:
    rows = [
        [str(setting.references), "yes" if setting.weighted else "no", f"{setting.threshold_percent}%"]
        + [_percent(share) for share in (*found[:2], found.reliability, found.skilled_rejection)]
        for setting, found in ratios.items()
    ]
    return _table(["References", "Weights", "Threshold", "RCA", "RCR", "SR", "RCR, skilled"], rows)


def snake_table(curves: Mapping[str, Curve]) -> str:
    corpora = list(next(iter(curves.values())).eer_by_corpus)
    rows = [
        [name, *map(_percent, [*map(curve.frr_at, CHEQUE_FARS), curve.eer, *curve.eer_by_corpus.values()])]
        for name, curve in curves.items()
    ]
    return _table(["Method", *(f"FRR at FAR {far:.0%}" for far in CHEQUE_FARS), "EER", *corpora], rows)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _table(headings: list[str], rows: Sequence[list[str]]) -> str:
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def roc_svg(curves: Mapping[str, Curve]) -> str:
    right, top = _LEFT + _FAR_PX * _FAR_TICKS[-1], _BOTTOM - _FRR_PX * _FRR_TICKS[-1]
    band_left, band_right = (round(_LEFT + _FAR_PX * 100 * far) for far in (CHEQUE_FARS[0], CHEQUE_FARS[-1]))
    parts = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<path d="M{band_left} {top}H{band_right}V{_BOTTOM}H{band_left}z" fill="#f0f0f0"/>',
        f'<text x="{(band_left + band_right) // 2}" y="{_BOTTOM - 100}">cheque range</text>',
        f'<text x="{(_LEFT + right) // 2}" y="{_BOTTOM + 38}">FAR: other writers accepted, %</text>',
        f'<text transform="translate(18 {(top + _BOTTOM) // 2}) rotate(-90)">FRR: genuine rejected, %</text>',
    ]
    for tick in _FAR_TICKS:
        x = _LEFT + _FAR_PX * tick
        parts.append(f'<path d="M{x} {top}V{_BOTTOM}" stroke="#ddd"/><text x="{x}" y="{_BOTTOM + 18}">{tick}</text>')
    for tick in _FRR_TICKS:
        y = _BOTTOM - _FRR_PX * tick
        parts.append(f'<path d="M{_LEFT} {y}H{right}" stroke="#ddd"/><text x="{_LEFT - 14}" y="{y + 4}">{tick}</text>')
    for place, (name, curve) in enumerate(curves.items()):
        _, energy, classifier = name.split("-")
        pen = f'fill="none" stroke="{_COLOURS[energy]}" stroke-width="2" stroke-dasharray="{_DASHES[classifier]}"'
        rates = [(far, 100 * curve.frr_at(far / 100)) for far in np.linspace(0, _FAR_TICKS[-1], 201)]
        points = [f"{_LEFT + _FAR_PX * x:.0f},{_BOTTOM - _FRR_PX * y:.1f}" for x, y in rates if y <= _FRR_TICKS[-1]]
        y = top + 16 * (place + 1)
        parts.append(f'<polyline points="{" ".join(points)}" {pen}/><path d="M{right - 170} {y}h33" {pen}/>')
        parts.append(f'<text x="{right - 128}" y="{y + 4}" text-anchor="start">{name}</text>')
    size = f'width="{right + 20}" height="{_BOTTOM + 50}"'
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"])
