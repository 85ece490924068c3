"""Evenly spread points on a signature's strokes, each with what surrounds it: the input of the descriptor network."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.arrays import Array
from station.methods.strokes import Strokes

LANDMARKS = 192
DIRECTIONS = 8
TRAITS = 4  # of a centre-line pixel: ink across it, darkness, how one-sided and how crowded its neighbourhood is

# Each signature is scaled so that its spread is this many map cells, which makes the surroundings free of size.
_SPREAD_CELLS = 20.0
_REACH = 4.0  # strays further out than this many spreads of their axis fall off the map
# One ring of the surroundings a row: pyramid level, blur and radius in that level's cells, number of places.
RINGS = ((0, 0.7, 0.0, 1), (0, 0.7, 1.9, 8), (1, 0.5, 2.2, 8), (2, 0.5, 2.2, 8), (3, 0.5, 2.2, 8))
TRAIT_PLACES = 17  # the traits are kept for the centre and the two inner rings
PATCH_ALONG, PATCH_ACROSS = 13, 9
_ALONG_STEP_PX = 2.0
_ACROSS_STEP = 0.3  # of the pen's width
PLACES = sum(ring[3] for ring in RINGS)
INPUTS = PLACES * DIRECTIONS + TRAIT_PLACES * TRAITS + PATCH_ALONG * PATCH_ACROSS

_DISC_RADIUS_PX = 4
_DY, _DX = (
    axis - _DISC_RADIUS_PX for axis in np.nonzero(np.hypot(*np.ogrid[-4:5, -4:5]) <= _DISC_RADIUS_PX + 0.3)
)
_MOMENTS = np.stack([_DX**2 - _DY**2, 2 * _DX * _DY, _DX, _DY, np.ones_like(_DX)]).astype(np.float32)
_ALONG, _ACROSS = (
    axis.ravel().astype(np.float32)
    for axis in np.meshgrid(
        np.arange(PATCH_ALONG) - PATCH_ALONG // 2, np.arange(PATCH_ACROSS) - PATCH_ACROSS // 2, indexing="ij"
    )
)


@dataclass(frozen=True, eq=False)
class Landmarks:
    pixels: Array  # float32 LANDMARKS x 2: x, y in the signature
    places: Array  # the same points centred, levelled and in units of the signature's spread
    surroundings: Array  # uint8 LANDMARKS x INPUTS
    extent_px: Array  # standard deviations along and across the signature, and the length of its strokes


def find_landmarks(strokes: Strokes) -> Landmarks:
    places, tilt, spread_px = _level(strokes.points)
    direction, traits = _local_shape(strokes)
    chosen = _spread_evenly(strokes.points)
    surroundings = np.hstack(
        [
            *_rings(places, direction - tilt, traits, chosen, spread_px),
            _patches(strokes, strokes.points[chosen], direction[chosen]),
        ]
    )
    extent_px = np.append(places.std(axis=0) * spread_px + 1, len(places)).astype(np.float32)
    return Landmarks(strokes.points[chosen], places[chosen], surroundings, extent_px)


def _level(points: Array) -> tuple[Array, float, float]:
    """Centre, turn and scale the points. The turn fades out for round and upright signatures, whose axis is unsteady."""
    centred = points - points.mean(axis=0)
    (xx, xy), (_, yy) = centred.T @ centred / len(points) + 4 * np.eye(2)
    tilt = float(xy / (xx + yy))
    half_gap = np.hypot((xx - yy) / 2, xy)
    major = (xx + yy) / 2 + half_gap
    spread_px = float(major**0.3 * max(major - 2 * half_gap, major / 64) ** 0.2)
    cos, sin = np.cos(tilt), np.sin(tilt)
    return centred @ (np.array([[cos, -sin], [sin, cos]]) / spread_px).astype(np.float32), tilt, spread_px


def _local_shape(strokes: Strokes) -> tuple[Array, Array]:
    """The direction of the stroke at each centre-line pixel, and its traits (TRAITS x N, about -1 to 1)."""
    width = strokes.skeleton.shape[1]
    x, y = strokes.points.T.astype(np.intp)
    centres = y * width + x
    disc = centres + (_DY * width + _DX)[:, None]
    cos2, sin2, mean_x, mean_y, count = _MOMENTS @ strokes.skeleton.take(disc, mode="clip").astype(np.float32)
    across = strokes.ink.take(disc, mode="clip").sum(axis=0, dtype=np.float32) / count
    darkness = strokes.ink.take(centres).astype(np.float32)
    traits = np.stack(
        [
            2 * (across / across.mean() - 1),
            2 * (darkness / darkness.mean() - 1),
            np.hypot(mean_x, mean_y) / count / 2,
            count / 8 - 1,
        ]
    )
    return np.arctan2(sin2, cos2) / 2, traits


def _spread_evenly(points: Array) -> Array:
    """Indices of LANDMARKS points: the middle one of each of the fullest cells of a grid."""
    cell_px = max(len(points) / LANDMARKS, 1.0)
    for _ in range(2):  # dense scribble fills fewer cells than its length suggests, so the first try corrects the size
        column, row = (points.T / cell_px).astype(np.intp)
        cells = row * (column.max() + 1) + column
        counts = np.bincount(cells)
        counts = counts[counts > 0]
        cell_px *= np.sqrt(len(counts) / (1.25 * LANDMARKS))
    middles = np.argsort(cells, kind="stable")[np.cumsum(counts) - (counts + 1) // 2]
    return np.resize(middles[np.argsort(-counts, kind="stable")], LANDMARKS)


def _rings(places: Array, direction: Array, traits: Array, chosen: Array, spread_px: float) -> tuple[Array, Array]:
    """Directional densities, and mean traits, at the places of RINGS around each chosen point."""
    reach = _REACH * places.std(axis=0) + 0.1
    cells = np.clip(places, -reach, reach) * _SPREAD_CELLS
    cells += 4 - cells.min(axis=0)
    maps = _draw_maps(cells, direction, traits)
    maps *= _SPREAD_CELLS / spread_px
    samples = []
    pyramid = [maps]
    for level, blur, radius, count in RINGS:
        if level == len(pyramid):
            pyramid.append(cv2.pyrDown(pyramid[-1]))
        angles = np.arange(count) * 2 * np.pi / count
        offsets = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        where = (cells[chosen, None] / 2**level + offsets).astype(np.float32)
        samples.append(_sample(cv2.GaussianBlur(pyramid[level], (3, 3), blur), where) * 1.4**level)
    around = np.concatenate(samples, axis=1)
    densities = np.sqrt(np.maximum(around[..., :DIRECTIONS], 0)) * 300
    near = around[:, :TRAIT_PLACES]
    mean_traits = near[..., DIRECTIONS:] / (near[..., :DIRECTIONS] @ np.ones((DIRECTIONS, 1), np.float32) + 0.05)
    return _to_bytes(densities), _to_bytes(mean_traits * 127 + 128)


def _draw_maps(cells: Array, direction: Array, traits: Array) -> Array:
    """Height x width x (DIRECTIONS + TRAITS). A pixel is shared between four cells and its two nearest directions."""
    channels = DIRECTIONS + TRAITS
    width, height = cells.max(axis=0).astype(int) + 6
    column, row = cells.T.astype(np.intp)
    right, down = cells.T % 1
    bins = direction * (DIRECTIONS / np.pi) + 2 * DIRECTIONS
    lower, upper_share = bins.astype(np.intp), bins % 1
    trait_channels = np.broadcast_to(np.arange(DIRECTIONS, channels)[:, None], traits.shape)
    index = np.vstack([lower % DIRECTIONS, (lower + 1) % DIRECTIONS, trait_channels]) + (row * width + column) * channels
    values = np.vstack([1 - upper_share, upper_share, traits])
    corners = np.array([0, 1, width, width + 1])[:, None, None] * channels
    shares = np.stack([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down])[:, None]
    maps = np.bincount((index + corners).ravel(), (values * shares).ravel(), height * width * channels)
    return maps.astype(np.float32).reshape(height, width, channels)


def _patches(strokes: Strokes, centres: Array, direction: Array) -> Array:
    """The ink along the stroke through each point, in steps of the pen's width across it: the quality of the line."""
    cos, sin = np.cos(direction)[:, None], np.sin(direction)[:, None]
    along, across = _ALONG * _ALONG_STEP_PX, _ACROSS * (_ACROSS_STEP * strokes.width_px)
    x = centres[:, :1] + cos * along - sin * across
    y = centres[:, 1:] + sin * along + cos * across
    return cv2.remap(strokes.ink, x, y, cv2.INTER_LINEAR)


def _sample(maps: Array, where: Array) -> Array:
    return cv2.remap(maps, where, None, cv2.INTER_LINEAR)  # type: ignore[call-overload,no-any-return]


def _to_bytes(values: Array) -> Array:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8).reshape(LANDMARKS, -1)
