"""The search of the teacher `pictures`, as the clips grow."""

from argparse import Namespace

import numpy as np

from benchmarks.timing import print_table, seconds
from vidgram.teachers.neighbours import nearest

_WIDTH, _DEGREES, _NEIGHBOURS, _CHECKED = 384, 24, 10, 200


def neighbours(options: Namespace) -> None:
    """The ten nearest of each clip, among synthetic vectors of DINOv2-small's width that vary in 24 directions."""

    def row(clips: int) -> list[str]:
        rng, found = np.random.default_rng(0), []
        vectors = rng.standard_normal((clips, _DEGREES), "f") @ rng.standard_normal((_DEGREES, _WIDTH), "f")
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        took = seconds(lambda: found.extend(nearest(vectors, np.arange(clips), _NEIGHBOURS)[:_CHECKED]))
        exact = ((-vectors @ vector).argsort()[1 : _NEIGHBOURS + 1] for vector in vectors[:_CHECKED])
        recall = np.mean([np.isin(true, own) for true, own in zip(exact, found, strict=False)])
        return [f"{clips:,}", f"{took:.0f}", f"{1e6 * took / clips:.0f}", f"{recall:.1%}"]

    print_table(["clips", "seconds", "microseconds a clip", "true neighbours found"], map(row, options.clips))
