"""The files that a study's tables and figures are made from."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vidgram.reruns.ledger import Ledger
from vidgram.study.steps import Steps


class Targets:
    """The files behind a study's targets. Runs are named by their folders."""

    def __init__(self, steps: Steps) -> None:
        self._steps, self._ledger = steps, Ledger()
        self._study, self._config = steps.study, steps.config
        self._is_finished = cache(self._look_if_finished)

    def rows(self, runs: Iterable[str]) -> list[str]:
        """The files with the summary rows of these runs."""
        if self._config.redraw:
            return [f"{self._steps.results}/runs.csv"]
        wanted = filter(self._is_finished, runs) if self._config.finished_only else runs
        return [self._file(run, "summary.csv") for run in wanted]

    def trees(self, runs: Iterable[str]) -> list[str]:
        """The trees that the rows of these runs are made from.

        A parse that fails on new settings leaves no trees, and the old rows after it would pass for current.
        Asking for the trees has that job run again.
        """
        if self._config.redraw:
            return []
        wanted = filter(self._is_finished, runs) if self._config.finished_only else runs
        return [self._file(run, f"{name}.trees") for run in wanted for name in self._study.benchmarks[run]]

    def corpora(self) -> list[str]:
        """The file of counts of each corpus that is harvested."""
        names = [] if self._config.redraw or self._config.finished_only else self._study.harvested
        return [f"{self._steps.results}/corpora/{name}.csv" for name in names]

    def _look_if_finished(self, folder: str) -> bool:
        """Whether a run has its grammar and its reference trees, and neither is stale.

        A run that failed to retrain keeps its old grammar, which belongs to other settings or data.
        """
        run = self._study.runs[folder]
        if self._study.is_outside(run.system):
            files = (self._study.outside_trees(run.system, name) for name in self._study.benchmarks[folder])
            if not all(Path(file).exists() for file in files):
                return False
        steps = list(map(self._steps.references, self._study.benchmarks[folder]))
        if run.corpus:
            steps.append(self._steps.grammar(run))
        return all(step.result() and not self._ledger.is_outdated(step) for step in steps)

    def _file(self, run: str, name: str) -> str:
        return f"{self._steps.results}/runs/{run}/{name}"
