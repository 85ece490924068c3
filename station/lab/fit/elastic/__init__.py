"""Fit the elastic method: first its network, then the weights of its score."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from station.lab.corpus import Writer
from station.lab.fit.elastic.fusion import fit_fusion
from station.lab.fit.elastic.network import train_network
from station.lab.fit.elastic.variants import hand_of
from station.methods.elastic import Elastic


def fit(writers: Sequence[Writer], folder: Path, seed: int, work: Path) -> None:
    rng = np.random.default_rng(seed)
    hands = [hand for writer in writers if (hand := hand_of(writer, seed, work)).genuine > 1]
    network = train_network(hands, rng)
    Elastic(network | fit_fusion(Elastic(network), hands, rng)).save(folder)
