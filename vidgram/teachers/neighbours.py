"""The nearest items of other videos: by an index over vectors, or by the rare words that they share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from usearch.index import Index

_MOST_FETCHED = 2048
"""An item with so many nearer ones in its own video goes without the rest of its neighbours."""
_MOST_HOLDERS = 300
"""A word of more items is not rare. This also keeps the search by words linear in the text."""
_BLOCK = 2048


def nearest(vectors: np.ndarray, videos: np.ndarray, count: int) -> np.ndarray:
    """(items, count): for each unit vector, the nearest ones of other `videos`, in order. -1 fills a short row.

    The index is a graph (HNSW), so the time grows as n log n, and a few true neighbours may be missed.
    """
    index = Index(ndim=vectors.shape[1], metric="ip", dtype="f32")
    # With more threads the graph, and so the result, would depend on their timing.
    index.add(np.arange(len(vectors)), vectors, threads=1)
    found = np.full((len(vectors), count), -1)
    sizes, most = np.bincount(videos), min(len(vectors), max(_MOST_FETCHED, 2 * count))
    for first in range(0, len(vectors), _BLOCK):
        waiting = np.arange(first, min(first + _BLOCK, len(vectors)))
        # The nearest items are mostly of the same video, and are passed over.
        fetched = min(count + min(int(sizes[videos[waiting]].max()), count), most)
        while len(waiting):
            # For one query, the library leaves out the batch's axis.
            matches: Any = index.search(vectors[waiting], fetched, threads=torch.get_num_threads())
            rows = [matches] if len(waiting) == 1 else (matches[place] for place in range(len(waiting)))
            for item, row in zip(waiting.tolist(), rows, strict=True):
                others = row.keys[videos[row.keys] != videos[item]][:count]
                found[item, : len(others)] = others
            waiting = waiting[(found[waiting, -1] < 0) & (fetched < most)]
            fetched = min(3 * fetched, most)
    return found


def sharing_words(
    asked: sparse.csr_array, held: sparse.csr_array, videos: tuple[np.ndarray, np.ndarray], count: int
) -> Iterator[np.ndarray]:
    """For each row of `asked`, up to `count` rows of `held` from other videos, by the rare words that both have.

    Both are (items, words) counts, and `videos` has the video of each of their rows.
    A word weighs the log of the held items over those that have it.
    """
    holders = np.maximum((held > 0).sum(0), 1)
    weights = np.log(held.shape[0] / holders) * (holders <= _MOST_HOLDERS)
    postings = (sparse.diags_array(weights) @ (held > 0).T).tocsr()
    postings.eliminate_zeros()
    for first in range(0, asked.shape[0], _BLOCK):
        shared = ((asked[first : first + _BLOCK] > 0) @ postings).tocsr().sorted_indices()
        for row, (start, end) in enumerate(zip(shared.indptr[:-1], shared.indptr[1:], strict=True)):
            ranked = shared.indices[start:end][(-shared.data[start:end]).argsort(kind="stable")]
            yield ranked[videos[1][ranked] != videos[0][first + row]][:count]
