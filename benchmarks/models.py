"""Training and parsing at the paper's size, and how a step grows with each size."""

import multiprocessing
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import torch

from benchmarks import plain_grammar as plain
from benchmarks.baselines import floor, plain_stepper, torch_struct_likelihood
from benchmarks.timing import peak_resident_bytes, print_table, seconds, side_by_side
from benchmarks.workload import Size, Workload
from vidgram.grammar.parser import Parser
from vidgram.neural.hardware import Hardware, choose, has_native_bfloat16, tune_process

MODELS = {"c-pcfg": "C-PCFG", "ptc-pcfg": "PTC-PCFG", "mmc-pcfg": "MMC-PCFG"}


def precisions(options: Namespace) -> list[Hardware]:
    exact = choose(options.device, "float32")
    if not has_native_bfloat16(exact.device.type):
        print("This processor has no native bfloat16, so those rows are left out.\n")
        return [exact]
    return [exact, choose(options.device, "bfloat16")]


def steps(options: Namespace) -> None:
    """A training step of each model beside the floor, and parsing beside training."""
    workload = Workload(Size())

    def rows(hardware: Hardware) -> Iterator[list[str]]:
        contenders = {name: workload.stepper(name, hardware) for name in MODELS}
        parser = Parser(workload.model("c-pcfg", hardware).grammar, workload.vocabulary, "en", hardware)
        times = side_by_side({"floor": floor(hardware), **contenders}, options.batches)
        mean = {name: values.mean() for name, values in times.items()}
        yield ["the floor", hardware.precision, f"{mean['floor']:.3f}", "", ""]
        for name, label in MODELS.items():
            base, called = ("floor", "the floor") if name == "c-pcfg" else ("c-pcfg", "C-PCFG")
            ratio = f"{mean[name] / mean[base]:.2f} x {called}"
            yield [f"{label} step", hardware.precision, f"{mean[name]:.3f}", f"{32 / mean[name]:.0f}", ratio]
        sentences = workload.sentences[: 32 * options.batches]
        for decoder in ("viterbi", "minimum-risk"):
            parser.parse(sentences[:8], decoder)
            each = seconds(lambda: parser.parse(sentences, decoder)) / options.batches  # noqa: B023
            ratio = f"{mean['c-pcfg'] / each:.2f} x training's rate"
            yield [f"parsing, {decoder}", hardware.precision, f"{each:.3f}", f"{32 / each:.0f}", ratio]

    header = ["work", "products", "seconds for 32 sentences", "sentences a second", "ratio"]
    print_table(header, (row for hardware in precisions(options) for row in rows(hardware)))


def peers(options: Namespace) -> None:
    """A C-PCFG step beside the plain version and torch-struct, on the first two batches."""
    workload, machines = Workload(Size()), precisions(options)
    contenders = {f"vidgram, {hardware.precision}": workload.stepper("c-pcfg", hardware) for hardware in machines}
    contenders["the plain version"] = plain_stepper(workload, machines[0], plain.log_likelihood)
    contenders["torch-struct"] = plain_stepper(workload, machines[0], torch_struct_likelihood)
    times = side_by_side(contenders, 2)
    print_table(["C-PCFG step", "seconds"], ([name, f"{values.mean():.2f}"] for name, values in times.items()))


def memory(options: Namespace) -> None:
    """The peak of a whole process that takes steps on 32 sentences of 39 words."""
    machines = precisions(options)

    def peak(name: str, hardware: Hardware) -> str:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return f"{pool.submit(_peak_bytes, name, hardware).result() / 1e9:.2f}"

    header = ["peak memory, GB", *(hardware.precision for hardware in machines)]
    print_table(header, ([label, *(peak(name, hardware) for hardware in machines)] for name, label in MODELS.items()))


def _peak_bytes(name: str, hardware: Hardware) -> int:
    tune_process()
    step = Workload(Size(length=39)).stepper(name, hardware)
    for batch in range(3):
        step(batch)
    if hardware.device.type == "cuda":
        return torch.cuda.max_memory_reserved()
    return peak_resident_bytes()


def growth(options: Namespace) -> None:
    """A C-PCFG step as one size at a time departs from the paper's."""
    hardware = choose(options.device)
    sizes = {
        "words a sentence": ("length", (5, 10, 20, 39)),
        "batch": ("batch", (8, 16, 32, 64)),
        "nonterminals, with twice as many preterminals": ("nonterminals", (8, 15, 30, 60)),
        "vocabulary": ("words", (2000, 10_000, 20_000, 40_000)),
    }

    def cell(field: str, value: int) -> str:
        step = Workload(Size(**{field: value})).stepper("c-pcfg", hardware)
        return f"{value:,}: {side_by_side({'': step}, 4)[''].mean():.3f}"

    rows = ([label, *(cell(field, value) for value in values)] for label, (field, values) in sizes.items())
    print_table([f"size: seconds a step, {hardware.precision}", "", "", "", ""], rows)
