"""The files that a study's tables and figures are made from."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vidgram.reruns.ledger import Ledger, done
from vidgram.reruns.step import Step
from vidgram.study.steps import Steps


class Targets:
    """Runs are named by their folders. Without `judging`, as in a cluster's job, no result is marked."""

    def __init__(self, steps: Steps, ledger: Ledger, judging: bool = True) -> None:
        self._steps, self._ledger, self._judging = steps, ledger, judging
        self._study, self._config = steps.study, steps.config
        self._report_only = self._config.redraw or self._config.finished_only
        self._is_finished = cache(self._look_if_finished)

    def marker(self, step: Step) -> str:
        """The workflow engine lists a folder only once, so a result must be marked before the first job is planned."""
        if self._judging:
            self._ledger.why_due(step)
        return done(step.path)

    def rows(self, runs: Iterable[str]) -> list[str]:
        """The files with the summary rows of these runs."""
        if self._config.redraw:
            return [f"{self._steps.results}/runs.csv"]
        wanted = filter(self._is_finished, runs) if self._config.finished_only else runs
        return [self._file(run, "summary.csv") for run in wanted]

    def lineage(self, runs: Iterable[str]) -> list[str]:
        """The trees that the rows of these runs are made from, and the steps before them.

        A job that fails on new settings leaves no output, and the old rows after it would pass for current.
        Asking for each file has that job run again.
        """
        files: set[str] = set()
        for run in [] if self._report_only else runs:
            files.update(self._trees(run), map(self.marker, self._kept(run)))
        return sorted(files)

    def corpora(self) -> list[str]:
        """The counts and the data set of each corpus that is harvested."""
        names = [] if self._report_only else self._study.harvested
        counts = [f"{self._steps.results}/corpora/{name}.csv" for name in names]
        return counts + [self.marker(self._steps.build_dataset(name)) for name in names]

    def _look_if_finished(self, run: str) -> bool:
        """A run that failed to retrain keeps its old grammar and row, which belong to other settings or data."""
        files = [self._file(run, "summary.csv"), *self._trees(run)]
        files += [self._file(run, "grammar.json")] if self._study.runs[run].corpus else []
        return all(Path(file).exists() for file in files) and not any(map(self._ledger.is_outdated, self._kept(run)))

    def _kept(self, folder: str) -> list[Step]:
        """A run's reference trees and its grammar."""
        run, references = self._study.runs[folder], map(self._steps.references, self._study.benchmarks[folder])
        return [*references, *([self._steps.grammar(run)] if run.corpus else [])]

    def _trees(self, run: str) -> list[str]:
        return [self._file(run, f"{name}.trees") for name in self._study.benchmarks[run]]

    def _file(self, run: str, name: str) -> str:
        return f"{self._steps.results}/runs/{run}/{name}"
