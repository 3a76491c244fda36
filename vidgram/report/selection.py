"""Which results a table or figure shows, and in which order."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.report.published import CORPORA, published_results
from vidgram.report.results import Result, summarise
from vidgram.report.rows import read_rows
from vidgram.report.settings import FigureSettings, Rows, TableSettings


def select(rows: Iterable[Path], settings: TableSettings | FigureSettings) -> list[list[Result]]:
    """The results of each of the settings' blocks: ours or, with `paper: only`, the paper's."""
    if settings.paper == "only":
        remaining = list(published_results())
    else:
        # A system is measured against the baselines that are not shown too.
        remaining = summarise(run for run in read_rows(rows) if not run.corpus or settings.selects(*run.experiment[:3]))
    blocks = []
    for block in settings.blocks():
        chosen = [result for result in remaining if block.selects(result.system, result.corpus, result.scale)]
        remaining = [result for result in remaining if result not in chosen]
        blocks.append(_in_order(chosen, block))
    if not any(blocks):
        raise InputError(f"{settings.name} selects no result. Check its systems, corpora and scales.")
    return blocks


def published_on(corpus: str, settings: TableSettings | FigureSettings) -> list[Result]:
    """The paper's results that compare with ours on `corpus`, which is "" for the baselines."""
    theirs = corpus if not corpus or corpus in CORPORA else settings.paper_corpus
    return [result for result in published_results() if result.corpus == theirs]


def counterpart(result: Result, settings: TableSettings | FigureSettings) -> Result | None:
    """The paper's result for the same system and scale, if it has one."""
    for theirs in published_on(result.corpus, settings):
        if theirs.system == result.system and (not result.corpus or theirs.scale == result.scale):
            return theirs
    return None


def rank(name: str, order: Collection[str]) -> int:
    """The place of `name` in `order`, or the place after its end."""
    return list(order).index(name) if name in order else len(order)


def _in_order(results: Sequence[Result], block: Rows) -> list[Result]:
    systems = block.systems or [result.system for result in published_results()]
    # Models may lose different sentences of one scale, and should still stay together.
    sizes = {(one.corpus, one.scale): (one.runs[0] if one.runs else one).sentences or 0 for one in results}
    return sorted(
        results,
        key=lambda result: (
            bool(result.corpus),
            bool(result.origin and not block.systems),
            rank(result.corpus, block.corpora),
            result.corpus,
            rank(result.scale, block.scales),
            sizes[result.corpus, result.scale],
            rank(result.system, systems),
            result.runs[0].order if result.runs else (result.system,),
            (result.system, result.recipe, result.decoder),
        ),
    )
