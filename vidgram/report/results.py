"""Runs summarised over their seeds, in the form that the paper's numbers take too."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple, TypeVar

from vidgram.base.errors import InputError
from vidgram.evaluation.baselines import CEILING, COLLAPSED
from vidgram.recipes.records import RETRIEVAL_RANKS
from vidgram.report.metrics import F1_METRICS
from vidgram.report.rows import Run

Column = tuple[str, str]
"""A benchmark and a metric. A metric of the run itself, such as its hours, has the benchmark ''."""

Key = TypeVar("Key")

HOURS: Column = ("", "hours")
ONE_SIDED = {"left": "Left-branching", "right": "Right-branching"}


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds. Ours has the sample SD (divisor n - 1), which one run lacks, and every value."""

    mean: float
    sd: float | None
    by_seed: dict[int | None, float] = field(default_factory=dict)

    def decimals(self, column: Column) -> int:
        """One for a score. Hours get two significant digits, or more."""
        return max(1, 1 - math.floor(math.log10(self.mean))) if column == HOURS and self.mean > 0 else 1

    def text(self, form: str = ".1f") -> str:
        return f"{self.mean:{form}}" + ("" if self.sd is None else f" ± {self.sd:{form}}")


@dataclass(frozen=True)
class Benchmark:
    """What a score was measured against."""

    label: str
    references: str
    convention: str
    mirror_of: str = ""
    """The benchmark whose sentences and trees this one has from right to left."""

    def matches(self, other: "Benchmark") -> bool:
        return (self.references, self.convention) == (other.references, other.convention)


class Baseline(NamedTuple):
    score: float
    label: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """One system on one training set: a row of a table, or a point of a curve."""

    published: bool
    system: str
    label: str
    corpus: str
    corpus_label: str
    scale: str
    sentences: int | None
    """How many were trained on. A recipe may skip some of its scale."""
    recipe: str = ""
    decoder: str = ""
    data: str
    encoders: str
    benchmarks: dict[str, Benchmark] = field(default_factory=dict)
    estimates: dict[Column, Estimate] = field(default_factory=dict)
    hardware: str = ""
    prior: str = ""
    collapsed: int = 0
    """How many of the seeds branch almost only one way."""
    runs: tuple[Run, ...] = ()
    """One for each seed. The paper's results have none."""
    baselines: dict[Column, Baseline] = field(default_factory=dict)
    """The best baseline for each F1. A baseline has none itself."""
    origin: str = ""
    """What made the trees, if another tool did."""
    chosen_on: str = ""
    """The reference trees whose F1 chose the grammars."""
    citation: str = ""
    """Where a published result is printed, if not in the paper."""

    @property
    def unbeaten(self) -> dict[Column, Baseline]:
        """The best baseline, for each F1 in which this system's mean does not beat it."""
        return {
            column: baseline
            for column, baseline in self.baselines.items()
            if round(self.estimates[column].mean, 4) <= round(baseline.score, 4)
        }

    @property
    def is_baseline(self) -> bool:
        return not (self.corpus or self.origin)

    @property
    def is_ceiling(self) -> bool:
        return self.is_baseline and self.system == CEILING

    @property
    def name(self) -> str:
        """Such as C-PCFG on HowTo100M (296k)."""
        return f"{self.label} on {self.training_set}" if self.corpus else self.label

    @property
    def training_set(self) -> str:
        """Such as HowTo100M (296k). Empty for a baseline."""
        return f"{self.corpus_label} ({self.size})" if self.corpus and self.size else self.corpus_label

    @property
    def size(self) -> str:
        """The sentences trained on: `10k` for all of that scale, `9,213 of 10k` for a part, or `92,057`."""
        is_named = self.scale not in ("", "all")
        if not self.sentences:
            return self.scale if is_named else ""
        if not is_named:
            return f"{self.sentences:,}"
        is_whole = self.published or all(run.size == run.sentences and not run.held_out_share for run in self.runs)
        return self.scale if is_whole else f"{self.sentences:,} of {self.scale}"


def summarise(runs: Iterable[Run]) -> list[Result]:
    """One result for each group of runs that differ only by their seed. No two systems or corpora share a label."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.experiment].append(run)
    results = [_summarise_seeds(group) for group in groups.values()]
    labels = _told_apart({(result.system, result.label) for result in results})
    corpora = _told_apart({(result.corpus, result.corpus_label) for result in results if result.corpus})
    baselines = [result for result in results if result.is_baseline and not result.is_ceiling]
    return [
        replace(
            result,
            label=labels[result.system, result.label],
            corpus_label=corpora.get((result.corpus, result.corpus_label), result.corpus_label),
            baselines={} if result.is_baseline else dict(_best_baselines(result, baselines)),
        )
        for result in results
    ]


def _told_apart(named: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """For each name in the config and its label: the label, followed by the name if another has that label too."""
    uses = Counter(label for _, label in named)
    return {(name, label): f"{label} [{name}]" if uses[label] > 1 else label for name, label in named}


def _best_baselines(result: Result, baselines: Sequence[Result]) -> Iterator[tuple[Column, Baseline]]:
    """A row holds the one-sided trees' scores, so a study need not list them to be measured against them."""
    for name, metric in product(result.benchmarks, F1_METRICS):
        scores = next(run.scores[name] for run in result.runs if name in run.scores)
        known = [(getattr(scores, f"{side}_{metric}"), label) for side, label in ONE_SIDED.items()]
        known += [
            (baseline.estimates[name, metric].mean, baseline.label)
            for baseline in baselines
            if name in baseline.benchmarks and baseline.benchmarks[name].matches(result.benchmarks[name])
        ]
        best = max((Baseline(score, label) for score, label in known if score is not None), default=None)
        if best:
            yield (name, metric), best


def _summarise_seeds(runs: list[Run]) -> Result:
    first = runs[0]
    values = [(HOURS, run.seed, run.seconds and run.seconds / 3600) for run in runs]
    values += [(("", name), run.seed, getattr(run, name)) for name in RETRIEVAL_RANKS for run in runs]
    benchmarks: dict[str, Benchmark] = {}
    for run in runs:
        for name, scores in run.scores.items():
            mirror_of = (scores.model_extra or {}).get("mirror_of", "")
            benchmark = Benchmark(scores.label or name, scores.references, scores.convention, mirror_of)
            if benchmarks.setdefault(name, benchmark) != benchmark:
                raise InputError(
                    f"The seeds of {first.system} differ in the label, references or convention of {name}, "
                    "so they cannot be averaged. Score them again."
                )
            values += [((name, metric), run.seed, value) for metric, value in scores.metrics().items()]
    return Result(
        published=False,
        system=first.system,
        label=first.label or first.system,
        corpus=first.corpus,
        corpus_label=first.corpus_label or first.corpus,
        scale=first.scale,
        sentences=first.size,
        recipe=first.recipe,
        decoder=first.decoder,
        data="; ".join(dict.fromkeys(run.data for run in runs if run.data)),
        encoders="; ".join(dict.fromkeys(run.encoders for run in runs if run.encoders)),
        benchmarks=benchmarks,
        estimates=over_seeds(values),
        hardware=" or ".join(dict.fromkeys(filter(None, map(_hardware, runs)))),
        prior=_prior(runs),
        collapsed=sum(max(run.left_branching or 0, run.right_branching or 0) >= COLLAPSED for run in runs),
        runs=tuple(runs),
        origin=first.origin,
        chosen_on=" and ".join(dict.fromkeys(run.chosen_on for run in runs if run.chosen_on)),
    )


def _prior(runs: Sequence[Run]) -> str:
    """A remedy may leave the seeds with different priors."""
    if len({run.prior for run in runs}) == 1:
        return runs[0].prior
    return "; ".join(f"{run.prior or 'none'} (seed {run.seed})" for run in runs)


def _hardware(run: Run) -> str:
    columns = run.model_extra or {}
    threads = str(columns.get("threads", ""))
    threads = threads and f"{threads} CPU thread{'' if threads == '1' else 's'}"
    return ", ".join(filter(None, [columns.get("processor"), threads, columns.get("precision")]))


def over_seeds(values: Iterable[tuple[Key, int | None, float | None]]) -> dict[Key, Estimate]:
    """An estimate for each measure, from rows of a measure, a seed and its value. A missing value is passed over."""
    # Planning and scoring import this module, and should not wait for pandas.
    import pandas as pd

    table = pd.DataFrame(values, columns=["measure", "seed", "value"], dtype=object).astype({"value": float})
    groups = table.dropna(subset="value").groupby("measure", sort=False)
    summary = groups.agg(mean=("value", "mean"), sd=("value", "std"), seeds=("seed", list), values=("value", list))
    return {
        measure: Estimate(mean, None if math.isnan(sd) else sd, dict(zip(seeds, scores, strict=True)))
        for measure, mean, sd, seeds, scores in summary.itertuples(name=None)
    }
