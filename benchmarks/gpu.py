"""Check and time training and parsing on a GPU. It needs neither spaCy nor Snakemake, and ends within eight minutes."""

import argparse
import logging
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import torch

from benchmarks.gpu_checks import CASES, Bench, Row, check_model, check_panel
from vidgram.base.errors import InputError
from vidgram.neural.hardware import choose, tune_process

TOTAL_SECONDS, PART_SECONDS = 460, 150
Part = Callable[[Bench], Iterator[Row]]
PARTS: dict[str, Part] = {"panel": check_panel} | {name: partial(check_model, case) for name, case in CASES.items()}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--rehearse", action="store_true", help="run tiny models on the CPU, to test this command")
    options = parser.parse_args()
    device, deadline = "cpu" if options.rehearse else "cuda", time.monotonic() + TOTAL_SECONDS
    if not _succeeds(partial(_print_heading, device), PART_SECONDS):
        return 1
    failed = []
    for name in options.only:
        if not _succeeds(partial(_print_part, name, device), min(PART_SECONDS, deadline - time.monotonic())):
            failed.append(name)
    print(f"\nFailed: {', '.join(failed)}." if failed else "\nEvery check passed.")
    return 1 if failed else 0


def _succeeds(work: Callable[[], None], seconds: float) -> bool:
    """Run it in a process of its own, since one CUDA error spoils all of a process's later work.

    A fork spares the imports. It is safe because this process never computes, and never touches the GPU.
    """
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join(max(seconds, 0))
    if process.is_alive():
        process.kill()
        process.join()
        print("This part ran out of time. Run it alone with --only.", file=sys.stderr)
    return process.exitcode == 0


def _print_heading(device: str) -> None:
    try:
        machine = choose(device).describe()
    except InputError as error:
        sys.exit(f"{error} For this command, that is --rehearse.")
    print(f"{machine['processor']}, torch {torch.__version__}, timed in {machine['precision']}")
    if device == "cpu":
        print("This is a rehearsal with tiny models. It runs no GPU, no graph and no Triton kernel.")
    print("\n| part | measure | found | wanted | verdict |\n| --- | --- | --- | --- | --- |")


def _print_part(name: str, device: str) -> None:
    tune_process()
    logging.basicConfig(level=logging.WARNING)
    verdicts = []
    for row in PARTS[name](Bench(device)):
        print("|", " | ".join([name, *row]), "|", flush=True)
        verdicts.append(row.verdict)
    sys.exit(1 if "FAILED" in verdicts else 0)


if __name__ == "__main__":
    sys.exit(main())
