"""A training step of the factored family, as its symbols grow."""

from argparse import Namespace

from benchmarks.models import precisions
from benchmarks.timing import print_table, side_by_side
from benchmarks.workload import Size, Workload


def factored(options: Namespace) -> None:
    """A step of the factored PCFG on 32 sentences of 15 words, with 10,000 words and symbols of size 64."""
    machines = precisions(options)

    def row(nonterminals: int) -> list[str]:
        workload = Workload(Size(family="factored", symbol_size=64, nonterminals=nonterminals, words=10_000, length=15))
        steps = {hardware.precision: workload.stepper("c-pcfg", hardware) for hardware in machines}
        times = side_by_side(steps, options.batches).values()
        return [f"{nonterminals:,} and {2 * nonterminals:,}", *(f"{1000 * each.mean():.0f}" for each in times)]

    header = ["nonterminals and preterminals", *(f"milliseconds, {hardware.precision}" for hardware in machines)]
    print_table(header, map(row, (32, 128, 512, 2048)))
