"""Print speed and memory as Markdown tables. Run it on an idle machine."""

import argparse
from pathlib import Path

import torch

from benchmarks.factored import factored
from benchmarks.grounding import grounding
from benchmarks.models import growth, memory, peers, steps
from benchmarks.neighbours import neighbours
from benchmarks.packaged import packaged
from benchmarks.precision import precision
from benchmarks.scale import plan, scale
from benchmarks.stages import stages
from vidgram.neural.hardware import choose, tune_process

USUAL = steps, peers, memory, stages, growth, factored, packaged, grounding
PARTS = {part.__name__: part for part in (*USUAL, precision, plan, scale, neighbours)}

if __name__ == "__main__":
    listing = "\n".join(f"  {name:11}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"parts:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=PARTS,
        default=list(PARTS)[: len(USUAL)],
        metavar="PART",
        help=f"default: the first {len(USUAL)}",
    )
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--batches", type=int, default=12, help="default: 12")
    parser.add_argument("--subtitles", type=Path, help="real subtitles to harvest, in place of synthetic ones")
    parser.add_argument("--videos", type=Path, help="a folder of real clips, in place of synthetic ones")
    parser.add_argument("--captions", type=Path, help="real captions to parse, one a line, in place of synthetic ones")
    parser.add_argument("--sentences", type=int, nargs="+", default=[480_000, 4_800_000], help="the sizes for scale")
    parser.add_argument("--clips", type=int, nargs="+", default=[10_000, 100_000], help="the sizes for neighbours")
    parser.add_argument("--dataset", type=Path, help="for precision: a folder under work/STUDY/datasets")
    parser.add_argument("--trees", type=Path, help="for precision: development trees")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1110, 1117], help="for precision")
    options = parser.parse_args()

    tune_process()
    machine = choose(options.device).describe()
    print(f"{machine['processor']}, {machine['threads']} threads, torch {torch.__version__}\n")
    for name in options.only:
        PARTS[name](options)
