"""Watching a grammar on development sentences while it trains, keeping its stages, and choosing among them."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vidgram.base.files import swap_files
from vidgram.base.run_files import GRAMMAR
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import Tree
from vidgram.grammar.parser import Parser
from vidgram.recipes.settings import DevelopmentSettings
from vidgram.training.checkpoints import Progress

KEPT = "checkpoints"
"""In a run's folder: a saved grammar `step-N` for each measurement."""
_MEASUREMENTS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Watch:
    """Measures a grammar while it trains. Measuring changes no weight."""

    settings: DevelopmentSettings
    parser: Parser
    sentences: Sequence[Sequence[str]]
    trees: Sequence[Tree]
    folder: Path
    """The folder in which the grammar's stages lie until the run has finished."""
    save: Callable[[Path], None]
    """The function that writes the grammar as it stands."""

    def __call__(self, progress: Progress, total: int) -> bool:
        """After each of `total` steps: measure if it is time to, and say whether to stop."""
        if progress.steps % (self.settings.every or max(1, total // _MEASUREMENTS)) and progress.steps < total:
            return False
        point = {"step": progress.steps} | self._measure()
        progress.development.append(point)
        f1 = f", S-F1 {point['s_f1']:.1f}" if self.trees else ""
        log.info("Development after step %d: %.3f nats a word%s", progress.steps, point["nats_per_word"], f1)
        is_best = self.settings.choice != "last" and self.chosen(progress.development) == progress.steps
        if self.settings.keep or is_best:
            with swap_files(self.stage(progress.steps)) as new:
                self.save(new)
        nats = [point["nats_per_word"] for point in progress.development]
        return len(nats) - 1 - nats.index(min(nats)) == self.settings.patience

    def chosen(self, points: Sequence[dict[str, float]]) -> int:
        """The step whose grammar is the result."""
        ranks = {"last": ("step", 1), "likelihood": ("nats_per_word", -1), "f1": ("s_f1", 1)}
        key, sign = ranks[self.settings.choice]
        return int(max(points, key=lambda point: sign * point[key])["step"])

    def stage(self, step: int) -> Path:
        return self.folder / f"step-{step}"

    def _measure(self) -> dict[str, float]:
        found = self.parser.log_probabilities(self.sentences)
        point = {"nats_per_word": round(-sum(found) / sum(map(len, self.sentences)), 4)}
        if self.trees:
            scores = score(self.trees, self.parser.parse(tree.words for tree in self.trees))
            point |= {"c_f1": round(scores.c_f1, 2), "s_f1": round(scores.s_f1, 2)}
        return point


def hand_over(stages: Path, keep: bool) -> None:
    """Once a run has finished, its stages take the place of an earlier run's. Any other file among those stays."""
    kept = stages.with_name(KEPT)
    for earlier in kept.glob(f"step-*/{GRAMMAR}"):
        shutil.rmtree(earlier.parent)
    for stage in sorted(stages.glob("step-*")) if keep else ():
        kept.mkdir(exist_ok=True)
        stage.rename(kept / stage.name)
    shutil.rmtree(stages, ignore_errors=True)
