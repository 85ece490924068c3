"""How the safeguards do on real signatures: python -m tests.safeguards.measure ../shared/signatures

It takes every third writer from the third on, since the thresholds were chosen on the others.
"""

import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from station import UnusableImage, read_image
from station.imaging.extract import extract
from station.safeguards import referral_reasons
from station.safeguards.simplicity import is_too_simple
from tests.safeguards.copies import COPIES
from tests.safeguards.marks import MARKS, mark

SPECIMENS = 10


def measure(writers):
    counts, rng = Counter(), np.random.default_rng(0)
    for writer in writers:
        images, signatures = [], []
        for path in sorted((writer / "genuine").iterdir()):
            with suppress(UnusableImage):
                signatures.append(extract(image := read_image(path)))
                images.append(image)
        for index, repeat in enumerate(signatures):
            reasons = referral_reasons([*signatures[index + 1 :], *signatures[:index]][:SPECIMENS], repeat)
            counts["repeats"] += 1
            counts["repeats taken for copies"] += "copy_of_specimen" in reasons
            counts["repeats too simple"] += "too_simple" in reasons
        for copy, image in zip(COPIES, images, strict=False):
            with suppress(UnusableImage):  # a copy too poor to extract is not accepted either
                reasons = referral_reasons(signatures[:SPECIMENS], extract(copy(image, rng)))
                counts["copies"] += 1
                counts["copies caught"] += "copy_of_specimen" in reasons
    return counts


if __name__ == "__main__":
    for corpus in sorted(Path(sys.argv[1]).iterdir()):
        print(corpus.name, dict(measure(sorted(corpus.iterdir())[2::3])), flush=True)
    rng = np.random.default_rng(2)
    print("too simple, of 50:", {name: sum(is_too_simple(mark(name, rng)) for _ in range(50)) for name in MARKS})
