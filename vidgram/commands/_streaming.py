"""Batches from an input that may be endless, or slow."""

import time
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, Queue
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")

_PAUSE, _PATIENCE = 0.1, 2.0
"""Seconds that a batch from a live input waits: for its next item, and in all."""


def batches(items: Iterable[Item], size: Callable[[Item], int], limit: int, *, live: bool) -> Iterator[list[Item]]:
    """Lists of items whose sizes add up to about `limit`. If reading fails, the items before the fault come first.

    A `live` input, such as a terminal, gives a shorter batch whenever it pauses.
    """
    arrived: Queue[tuple[bool, Any]] = Queue(maxsize=16)
    Thread(target=_read, args=(items, arrived), daemon=True).start()
    is_item, found = arrived.get()
    while is_item:
        batch, total, deadline = [found], size(found), time.monotonic() + _PATIENCE
        while total < limit and not (live and time.monotonic() > deadline):
            try:
                is_item, found = arrived.get(timeout=_PAUSE if live else None)
            except Empty:
                break
            if not is_item:
                break
            batch.append(found)
            total += size(found)
        yield batch
        if is_item:
            is_item, found = arrived.get()
    if found:
        raise found


def _read(items: Iterable[Any], arrived: Queue[tuple[bool, Any]]) -> None:
    """Put (True, item) for each item, and at last (False, the exception or None)."""
    try:
        for item in items:
            arrived.put((True, item))
    except Exception as error:
        arrived.put((False, error))
    else:
        arrived.put((False, None))
