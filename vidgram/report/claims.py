"""The claims of sections 4.4 to 4.6, each as inequalities between results that can be ours or the paper's."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from statistics import fmean
from typing import NamedTuple

from vidgram.report.metrics import METRIC_LABELS
from vidgram.report.published import BENCHMARKS, SCALES
from vidgram.report.results import Column, Estimate, Result

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "not enough runs"
MIN_SEEDS = 2

_F1 = tuple(product(BENCHMARKS, ("c_f1", "s_f1")))
_S_F1 = tuple(product(BENCHMARKS, ("s_f1",)))


class Key(NamedTuple):
    """A result of the paper, by its names in published.tsv."""

    system: str
    corpus: str
    scale: str


@dataclass(frozen=True)
class Inequality:
    """The best of `higher` lies above the best of `lower` (its second best, with `place` 2).

    Several columns are averaged. With `of_sd`, the standard deviations are compared in place of the means.
    """

    columns: tuple[Column, ...]
    higher: tuple[Key, ...]
    lower: tuple[Key, ...]
    place: int = 1
    of_sd: bool = False

    @property
    def measure(self) -> str:
        if len(self.columns) > 1:
            return "mean of the six F1 scores"
        ((benchmark, metric),) = self.columns
        return f"{BENCHMARKS[benchmark]} {METRIC_LABELS[metric]}{', SD' if self.of_sd else ''}"


@dataclass(frozen=True)
class Claim:
    name: str
    section: str
    statement: str
    inequalities: tuple[Inequality, ...]


class Side(NamedTuple):
    result: Result
    estimate: Estimate


@dataclass(frozen=True)
class Finding:
    """The two results that decide an inequality."""

    higher: Side
    lower: Side

    @property
    def margin(self) -> float:
        """In points. The inequality holds if this is positive; a tie, up to rounding error, is not."""
        return round(self.higher.estimate.mean - self.lower.estimate.mean, 6)


def spread(*estimates: Estimate) -> float | None:
    """The standard deviation of the difference between one run of each, from those that have one."""
    known = [estimate.sd for estimate in estimates if estimate.sd is not None]
    return math.hypot(*known) if known else None


def lacking(inequality: Inequality, results: Mapping[Key, Result]) -> list[Key]:
    """The results that it needs and that are absent, or have too few seeds on one of its columns."""

    def suffices(result: Result | None, column: Column) -> bool:
        estimate = result and result.estimates.get(column)
        return bool(result and estimate and (result.published or len(estimate.by_seed) >= MIN_SEEDS))

    keys = (*inequality.higher, *inequality.lower)
    return [key for key in keys if not all(suffices(results.get(key), column) for column in inequality.columns)]


def examine(inequality: Inequality, results: Mapping[Key, Result]) -> Finding | None:
    """None if a result is lacking."""

    def side(key: Key) -> Side:
        estimates = [results[key].estimates[column] for column in inequality.columns]
        if inequality.of_sd:
            return Side(results[key], Estimate(fmean(estimate.sd or 0 for estimate in estimates), None))
        if len(estimates) > 1:
            return Side(results[key], Estimate(fmean(estimate.mean for estimate in estimates), None))
        return Side(results[key], estimates[0])

    def ranked(keys: Iterable[Key]) -> list[Side]:
        return sorted(map(side, keys), key=lambda side: -side.estimate.mean)

    if lacking(inequality, results):
        return None
    return Finding(ranked(inequality.higher)[0], ranked(inequality.lower)[inequality.place - 1])


def verdict(claim: Claim, results: Mapping[Key, Result]) -> str:
    """One inequality that fails refutes the claim, whether or not the others can be examined."""
    findings = [examine(inequality, results) for inequality in claim.inequalities]
    if any(finding and finding.margin <= 0 for finding in findings):
        return FAILS
    return HOLDS if all(findings) else UNDECIDED


def _at(system: str, *scales: str) -> tuple[Key, ...]:
    return tuple(Key(system, "howto100m", scale) for scale in scales)


def _on(system: str, *corpora: str) -> tuple[Key, ...]:
    return tuple(Key(system, corpus, "all") for corpus in corpora)


def _each(
    columns: Iterable[Column], higher: tuple[Key, ...], lower: tuple[Key, ...], place: int = 1, of_sd: bool = False
) -> Iterator[Inequality]:
    return (Inequality((column,), higher, lower, place, of_sd) for column in columns)


def _beats_in_domain(system: str, rival: str) -> tuple[Inequality, ...]:
    return tuple(Inequality((column,), _at(system, *SCALES), _on(rival, column[0])) for column in _S_F1)


def _encoder_pair_beats(system: str, *rivals: str) -> tuple[Inequality, ...]:
    return tuple(_each(_F1, _at(system, "296k"), tuple(key for rival in rivals for key in _at(rival, "296k"))))


CLAIMS = (
    Claim(
        "narration-helps",
        "4.4",
        "At its best scale, C-PCFG trained on HowTo100M has a higher S-F1 on each benchmark than when trained on "
        "that benchmark's own captions.",
        _beats_in_domain("c-pcfg", "c-pcfg"),
    ),
    Claim(
        "ptc-leads",
        "4.4",
        "At every scale, PTC-PCFG has a higher S-F1 on each benchmark than C-PCFG and MMC-PCFG.",
        tuple(
            Inequality((column,), _at("ptc-pcfg", scale), _at("c-pcfg", scale) + _at("mmc-pcfg", scale))
            for column, scale in product(_S_F1, SCALES)
        ),
    ),
    Claim(
        "ptc-beats-in-domain",
        "4.4",
        "At its best scale, PTC-PCFG has a higher S-F1 on each benchmark than MMC-PCFG trained on that benchmark.",
        _beats_in_domain("ptc-pcfg", "mmc-pcfg"),
    ),
    Claim(
        "peak-at-592k",
        "4.4",
        "On DiDeMo and MSR-VTT, the S-F1 of PTC-PCFG peaks at 592k sentences.",
        tuple(
            _each(
                [("didemo", "s_f1"), ("msrvtt", "s_f1")],
                _at("ptc-pcfg", "592k"),
                _at("ptc-pcfg", *(scale for scale in SCALES if scale != "592k")),
            )
        ),
    ),
    Claim(
        "youcook2-keeps-rising",
        "4.4",
        "On YouCook2, the S-F1 of PTC-PCFG rises with every step in scale.",
        tuple(
            Inequality((("youcook2", "s_f1"),), _at("ptc-pcfg", larger), _at("ptc-pcfg", smaller))
            for smaller, larger in pairwise(SCALES)
        ),
    ),
    Claim(
        "msrvtt-trains-best",
        "4.5",
        "Of the three benchmarks, MSR-VTT trains the best MMC-PCFG overall.",
        (Inequality(_F1, _on("mmc-pcfg", "msrvtt"), _on("mmc-pcfg", "didemo", "youcook2")),),
    ),
    Claim(
        "youcook2-trains-worst",
        "4.5",
        "Of the three benchmarks, YouCook2 trains the worst MMC-PCFG overall.",
        tuple(Inequality(_F1, _on("mmc-pcfg", name), _on("mmc-pcfg", "youcook2")) for name in ("didemo", "msrvtt")),
    ),
    Claim(
        "narration-transfers",
        "4.5",
        "In every F1 score, MMC-PCFG trained on 592k sentences comes first or second beside its three versions "
        "trained on benchmarks.",
        tuple(_each(_F1, _at("mmc-pcfg", "592k"), _on("mmc-pcfg", *BENCHMARKS), place=2)),
    ),
    Claim(
        "ptc-beats-mmc",
        "4.5",
        "At 592k sentences, PTC-PCFG beats MMC-PCFG in every F1 score.",
        tuple(_each(_F1, _at("ptc-pcfg", "592k"), _at("mmc-pcfg", "592k"))),
    ),
    Claim(
        "ptc-varies-less",
        "4.5",
        "At 592k sentences, every F1 score varies more over seeds for MMC-PCFG than for PTC-PCFG.",
        tuple(_each(_F1, _at("mmc-pcfg", "592k"), _at("ptc-pcfg", "592k"), of_sd=True)),
    ),
    Claim(
        "experts-beat-milnce",
        "4.6",
        "With an LSTM for spans, the video experts (MM) beat MIL-NCE's video encoder in every F1 score.",
        _encoder_pair_beats("mm-lstm", "milnce-lstm"),
    ),
    Claim(
        "tinybert-beats-lstm",
        "4.6",
        "With MIL-NCE for video, TinyBERT beats an LSTM that is not pretrained in every F1 score.",
        _encoder_pair_beats("milnce-tinybert", "milnce-lstm"),
    ),
    Claim(
        "joint-pretraining-wins",
        "4.6",
        "MIL-NCE for both video and spans beats the three pairs that were not pretrained together in every F1 "
        "score. The paper calls the margin large, which is not judged.",
        _encoder_pair_beats("ptc-pcfg", "milnce-lstm", "mm-lstm", "milnce-tinybert"),
    ),
    Claim(
        "clip-lags",
        "4.6",
        "CLIP for both video and spans falls behind MIL-NCE for both in every F1 score.",
        _encoder_pair_beats("ptc-pcfg", "clip-clip"),
    ),
)
