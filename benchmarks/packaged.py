"""The command `vidgram parse en`, from its start."""

import os
import subprocess
import sys
import time
from argparse import Namespace
from statistics import median
from threading import Thread
from typing import IO

import vidgram
from benchmarks.timing import print_table


def packaged(options: Namespace) -> None:
    """The package's grammar on one core: its first tree, and a stream of captions."""
    if options.captions:
        lines, source = options.captions.read_text(encoding="utf-8").splitlines(), options.captions.name
    else:
        trees = vidgram.load("en", device="cpu").sample(10_000, seed=0, max_words=15)
        lines, source = [" ".join(tree.words) for tree in trees], "synthetic, drawn from the grammar"
    # The first call after an installation compiles the loops.
    _parse(lines[:3])
    first = median(_parse(["Chop the onion."])[0] for _ in range(5))
    rate = len(lines) / _parse(lines)[1]
    rows = [
        ["seconds to the first tree", f"{first:.2f}"],
        [f"lines a second ({len(lines):,}; {source})", f"{rate:.0f}"],
    ]
    print_table(["vidgram parse en, on one core", "measured"], rows)


def _parse(lines: list[str]) -> tuple[float, float]:
    """The seconds until the first tree and until the last."""
    core, began = min(os.sched_getaffinity(0)), time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "vidgram", "parse", "en", "--device", "cpu"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    ) as process:
        # Written meanwhile, since neither pipe holds it all.
        Thread(target=_write, args=(process.stdin, lines)).start()
        times = [time.perf_counter() - began for _ in process.stdout]
    if process.returncode or len(times) != len(lines):
        raise RuntimeError(f"vidgram parse gave {len(times)} trees for {len(lines)} lines.")
    return times[0], times[-1]


def _write(pipe: IO[str], lines: list[str]) -> None:
    with pipe:
        pipe.writelines(f"{line}\n" for line in lines)
