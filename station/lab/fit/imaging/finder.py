"""Teach a network to box signatures, on marked letters and on generated cheques that are filled in."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from station.arrays import Array
from station.imaging.image import Box
from station.imaging.locate import CELL_PX, REACH_PX, SHRINK, shrunk, toned
from station.imaging.page import flattened, grey_of
from station.imaging.resolution import resampled
from station.lab.documents import Cheque, generated_cheque
from station.lab.fit.imaging.material import letter_darkness
from station.lab.fit.imaging.unet import UNet, train
from station.lab.letters import Letter
from station.lab.stationery import Press, overprint

STEPS = 10_000
_HEIGHT, _WIDTH = 160, 224  # at 64 dpi, as are all lengths here
_CELL = CELL_PX // SHRINK


def _small(box: Box) -> Box:
    return Box(*(round(value / SHRINK) for value in box))


class Scenes:
    def __init__(self, hands: list[Array], letters: list[Letter], press: Press) -> None:
        self.press = press
        self.hands = [resampled(ink, 2 / SHRINK) for ink in hands]
        self.words = [ink for ink in self.hands if ink.shape[1] > 3 * ink.shape[0]]
        self.pages = [(shrunk(page), [_small(box) for box in boxes]) for page, boxes in map(letter_darkness, letters)]
        self.signed = [(page, boxes) for page, boxes in self.pages if boxes]
        self.cheques = [self._flat(generated_cheque(press)) for _ in range(300)]
        self.stamps = [resampled(press.stamp(), 1 / SHRINK) for _ in range(60)]

    @staticmethod
    def _flat(cheque: Cheque) -> Cheque:
        darkness = shrunk(flattened(grey_of(cheque.pixels))[0])
        return Cheque(darkness, _small(cheque.field), tuple(map(_small, cheque.entries)))

    def _sign(self, page: Array, x: int, y: int) -> Box:
        press = self.press
        ink = resampled(press.pick(self.hands), 0.5 * press.pick([1, press.rng.uniform(0.4, 1.15)]))
        ink = cv2.convertScaleAbs(ink, alpha=press.rng.uniform(0.55, 1.5))
        return overprint(page, ink, x - ink.shape[1] // 2, y - ink.shape[0] // 2)

    def _cheque(self) -> tuple[Array, list[Box], tuple[float, float]]:
        press = self.press
        cheque = press.pick(self.cheques)
        page, field = cheque.pixels.copy(), cheque.field
        for entry in cheque.entries if press.chance(0.5) else ():
            line = np.zeros((entry.height + 4, entry.width), np.uint8)
            x, height = press.between(0, 20), press.between(12, line.shape[0])
            while x < 0.7 * entry.width:
                word = press.pick(self.words)
                x = overprint(line, resampled(word, height / word.shape[0]), x, line.shape[0] - height).right + 6
            overprint(page, line, entry.x, entry.y)
        x, y = (
            field.x + field.width // 2 + press.between(-30, 30),
            field.y + press.between(0.2 * field.height, field.height),
        )
        if press.chance(0.15):
            overprint(page, press.pick(self.stamps), x - press.between(0, 90), y - press.between(0, 70))
        boxes = [self._sign(page, x, y)] if press.chance(0.85) else []
        return page, boxes, (x, y) if press.chance(0.75) else self._spot(page)

    def _spot(self, page: Array) -> tuple[float, float]:
        return self.press.rng.uniform(0.1, 0.9) * page.shape[1], self.press.rng.uniform(0.05, 0.95) * page.shape[0]

    def _letter(self) -> tuple[Array, list[Box], tuple[float, float]]:
        press = self.press
        if press.chance(0.5):
            page, boxes = press.pick(self.signed)
            box = press.pick(boxes)
            return page, boxes, (box.x + box.width / 2, box.y + box.height / 2)
        page, boxes = press.pick(self.pages)
        x, y = map(int, self._spot(page))
        place = Box(x - 60, y - 20, 120, 40).within(page)
        if press.chance(0.3) and page[place.slices].mean() < 12 and not any(place.overlap(box).area for box in boxes):
            page = page.copy()
            boxes = [*boxes, self._sign(page, x, y)]
        return page, boxes, (x, y)

    def example(self) -> tuple[Array, Array, Array]:
        press = self.press
        page, boxes, (x, y) = self._cheque() if press.chance(0.25) else self._letter()
        matrix = cv2.getRotationMatrix2D((0, 0), press.rng.normal(0, 1.5), np.exp(press.rng.normal(0, 0.14)))
        matrix[0] *= np.exp(press.rng.normal(0, 0.1))
        matrix[:, 2] = (_WIDTH / 2 + press.between(-60, 60), _HEIGHT / 2 + press.between(-50, 50)) - matrix[:, :2] @ (
            x,
            y,
        )
        small = cv2.warpAffine(page, matrix, (_WIDTH, _HEIGHT), flags=cv2.INTER_CUBIC)
        tones = 255 * (np.arange(256) / 255) ** press.rng.uniform(0.75, 1.3) * press.rng.uniform(0.7, 1.25)
        moved = [np.ravel(np.array([[box.x, box.y, 1], [box.right, box.bottom, 1]]) @ matrix.T) for box in boxes]
        return toned(cv2.LUT(small, tones.clip(0, 255).astype(np.uint8))), *_targets(moved)


def _targets(boxes: list[Array]) -> tuple[Array, Array]:
    """For each cell, how far it is from the middle of its box (1 at the sides), and its distances to the sides."""
    ys, xs = (np.mgrid[: _HEIGHT // _CELL, : _WIDTH // _CELL].astype(np.float32) + 0.5) * _CELL
    off_centre, sides = np.full(xs.shape, 9, np.float32), np.ones((*xs.shape, 4), np.float32)
    for left, top, right, bottom in boxes:
        across, down = (
            abs(2 * xs - left - right) / max(right - left, 12),
            abs(2 * ys - top - bottom) / max(bottom - top, 12),
        )
        nearer = np.maximum(across, down) < off_centre
        off_centre[nearer] = np.maximum(across, down)[nearer]
        sides[nearer] = np.dstack([xs - left, ys - top, right - xs, bottom - ys])[nearer].clip(1) * SHRINK / REACH_PX
    return off_centre, sides


def _loss(outputs: Tensor, off_centre: Tensor, sides: Tensor) -> Tensor:
    """Cross-entropy for being in the middle of a box, and the IoU loss of UnitBox (Yu and others) for its sides."""
    middle, inside = off_centre < 0.6, off_centre < 0.8
    judged = (middle | (off_centre > 1)).float()
    presence = binary_cross_entropy_with_logits(outputs[..., 0], middle.float(), judged, reduction="sum")
    given, wanted = outputs[..., 1:][inside].clamp(-4, 3).exp(), sides[inside]

    def area(distances: Tensor) -> Tensor:
        return (distances[:, :2] + distances[:, 2:]).prod(dim=1)

    common = area(torch.minimum(given, wanted))
    misfit = -(common / (area(given) + area(wanted) - common)).log()
    return presence / (60 * len(outputs)) + misfit.sum() / max(len(misfit), 100)


def fit_finder(hands: list[Array], letters: list[Letter], press: Press, steps: int = STEPS) -> UNet:
    network = UNet(planes=1, widths=(16, 32, 48, 64, 96), finest=1, outputs=5)
    torch.nn.init.constant_(network.head.bias[:1], -4)  # type: ignore[index]
    train(network, Scenes(hands, letters, press).example, _loss, steps, batch=12)
    return network
