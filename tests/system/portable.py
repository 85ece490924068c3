"""For arm.sh: `record CASES [FOLDER...]` on this machine, then `compare CASES` on the other."""

import json
import platform
import sys
from collections import Counter
from pathlib import Path

import cv2

from station import Signature, UnusableImage, Verifier, read_image, synthetic
from station.methods import DEFAULT_METHOD

METHODS = ("density", DEFAULT_METHOD, "snake-fuzzy-mlp")
SPECIMENS, PROBES = 3, 2  # the latter of each kind
WRITERS = 4  # generated, and of each folder


def writers(folders):
    """Each is a list of files: specimens, then genuine and forged probes."""
    for writer in range(WRITERS):
        genuine = [synthetic.genuine(writer, sample) for sample in range(SPECIMENS + PROBES)]
        yield genuine + [synthetic.forged(writer, sample) for sample in range(PROBES)]
    for folder in folders:
        for writer in sorted(path.parent for path in Path(folder).glob("*/forged"))[:WRITERS]:
            genuine, forged = (sorted((writer / kind).iterdir()) for kind in ("genuine", "forged"))
            yield [path.read_bytes() for path in genuine[: SPECIMENS + PROBES] + forged[:PROBES]]


def results(cases):
    """By what is compared, a list that is in the same order on every machine."""
    verifiers = {method: Verifier(method) for method in METHODS}
    density = verifiers["density"].matcher
    found = {name: [] for name in ("crops", "files", *METHODS)}
    for folder in sorted(cases.glob("writer-*")):
        signatures = [verifiers["density"].extract(read_image(path)) for path in sorted(folder.glob("*.file"))]
        crops = [Signature.from_png(path.read_bytes()) for path in sorted(folder.glob("*.crop"))]
        for name, sources in (("crops", crops), ("files", signatures)):
            found[name] += [list(map(int, density.describe(source))) for source in sources]
        for method, verifier in verifiers.items():
            inputs = crops if method == "density" else signatures
            reference = verifier.enrol(inputs[:SPECIMENS])
            verdicts = (verifier.verify(reference, probe) for probe in inputs[SPECIMENS:])
            found[method] += [[str(verdict.outcome), verdict.score] for verdict in verdicts]
    return found


def record(cases, folders):
    verifier = Verifier("density")
    for number, files in enumerate(writers(folders)):
        folder = cases / f"writer-{number:03}"
        folder.mkdir(parents=True)
        for index, data in enumerate(files):
            try:
                (folder / f"{index}.crop").write_bytes(verifier.extract(read_image(data)).to_png())
            except UnusableImage:
                continue
            (folder / f"{index}.file").write_bytes(data)
    (cases / "results.json").write_text(json.dumps({"machine": platform.machine(), **results(cases)}))


def compare(cases):
    theirs, ours = json.loads((cases / "results.json").read_text()), results(cases)
    print(f"{platform.machine()} against {theirs['machine']}")
    checks = [platform.machine() != theirs["machine"]]
    for name in ("crops", "files"):
        same = [first == second for first, second in zip(ours[name], theirs[name], strict=True)]
        print(f"density: the same twelve integers from {sum(same)} of {len(same)} {name}")
        if name == "crops":  # its arithmetic is exact from there on; OpenCV's resampling before that is not
            checks.append(all(same))
    for method in METHODS:
        pairs = list(zip(ours[method], theirs[method], strict=True))
        same = [first[0] == second[0] for first, second in pairs]
        gap = max(abs(first[1] - second[1]) for first, second in pairs)
        outcomes = dict(Counter(first[0] for first, _ in pairs))
        print(f"{method}: the same outcome in {sum(same)} of {len(same)} {outcomes}; scores within {gap:.2g}")
        checks.append(all(same) and (method != "density" or gap == 0))
    print(f"{sum(checks)} passed, {len(checks) - sum(checks)} failed")
    return all(checks)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    if sys.argv[1] == "record":
        record(Path(sys.argv[2]), sys.argv[3:])
    else:
        sys.exit(not compare(Path(sys.argv[2])))
