from functools import cache

from station import read_image, synthetic
from station.imaging.extract import extract


@cache
def genuine(writer, sample):
    return extract(read_image(synthetic.genuine(writer, sample)))


@cache
def forged(writer, sample):
    return extract(read_image(synthetic.forged(writer, sample)))


def specimens(writer, count=5):
    return [genuine(writer, sample) for sample in range(count)]
