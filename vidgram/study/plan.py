"""From a config to its runs, and to what each of them needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from vidgram.baselines import BASELINES
from vidgram.matching.settings import MatcherSettings
from vidgram.report.settings import FigureSettings, TableSettings
from vidgram.settings import overlay
from vidgram.study.config import Config
from vidgram.training.settings import TrainingSettings

BASELINE_LABELS = {"left": "Left-branching", "right": "Right-branching", "random": "Random"}


@dataclass(frozen=True)
class Run:
    """A model trained once, or a baseline, which has no corpus or scale."""

    system: str
    corpus: str
    scale: str
    seed: int

    @property
    def folder(self) -> str:
        return "/".join(filter(None, [self.system, self.corpus, self.scale, f"seed-{self.seed}"]))


class Study:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = Config.check(config)
        self.runs: dict[str, Run] = {}
        """By folder."""
        self.benchmarks: dict[str, list[str]] = {}
        """Those on which each run is scored, by its folder."""
        for experiment in self.config.experiments:
            for system, scale, seed in product(
                experiment.systems, experiment.scales, experiment.seeds or self.config.seeds
            ):
                if system in BASELINES:
                    run = Run(system, "", "", seed if system == "random" else 0)
                else:
                    run = Run(system, str(experiment.corpus), scale, seed)
                self.runs[run.folder] = run
                self.benchmarks[run.folder] = sorted({*self.benchmarks.get(run.folder, ()), *experiment.benchmarks})
        self.trained_on = sorted({run.corpus for run in self.runs.values() if run.corpus})
        self.harvested = sorted({*self.trained_on, *self.config.also_harvest})
        self.tables = {table.name: table for table in self.config.tables}
        self.figures = {figure.name: figure for figure in self.config.figures}

    def path(self, name: str) -> str:
        """A file or folder that the config names."""
        return str(Path(self.config.data).expanduser() / Path(name).expanduser())

    def model(self, name: str) -> str:
        """A model's folder if the data has one of that name, and otherwise the name, for a hub."""
        return self.path(name) if Path(self.path(name)).exists() else name

    def shown_in(self, output: TableSettings | FigureSettings) -> list[str]:
        """The folders of the runs that a table or figure needs."""
        return [folder for folder, run in self.runs.items() if output.selects(run.system, run.corpus, run.scale)]

    def training(self, system: str, corpus: str) -> TrainingSettings:
        layers = self.config, self.config.corpora[corpus], self.config.systems[system]
        return TrainingSettings.check(overlay(*(layer.training for layer in layers)))

    def matcher(self, name: str) -> MatcherSettings | None:
        system = self.config.systems[name]
        if system.span_encoder is None:
            return None
        encoder = self.config.span_encoders[system.span_encoder]
        locate = self.path if encoder.kind == "mil-nce" else self.model
        files = {key: locate(value) for key in ("weights", "dictionary") if (value := getattr(encoder, key))}
        is_mmc = system.model == "mmc-pcfg"
        return MatcherSettings(
            span_encoder=encoder.model_copy(update=files | {"label": ""}),
            video_head=system.video_head or ("transformer" if is_mmc else "linear"),
            similarity=system.similarity or ("gated" if is_mmc else "dot"),
            projection=system.projection
            if system.projection in ("random", "identity")
            else self.path(system.projection),
        )

    def encoder(self, name: str) -> dict[str, Any]:
        """An encoder's settings, without the label, so that renaming it extracts nothing again."""
        entry = self.config.encoders[name]
        return entry.model_dump(exclude={"label"}) | {"weights": entry.weights and self.model(entry.weights)}

    def feature_group(self, corpus: str, encoder: str, stored: Path) -> str:
        """The encoders that share one decoding with this one, joined by `+`.

        `stored` has a folder for each group that was started. An encoder stays in its group, so that adding
        another of its frame rate does not extract it again.
        """
        encoders = self.config.encoders
        alike = {name for name, entry in encoders.items() if entry.fps == encoders[encoder].fps}
        started = [set(path.name.split("+")) for path in sorted(stored.glob("*"))]
        groups = [group for group in started if group <= alike]
        systems = {run.system for run in self.runs.values() if run.corpus == corpus}
        wanted = {encoder, *(name for system in systems for name in self.config.systems[system].encoders)}
        groups.append((wanted & alike).difference(*groups))
        return "+".join(sorted(next(group for group in groups if encoder in group)))

    def describe(self, run: Run) -> dict[str, Any]:
        """The columns of a run's summary row that the config decides."""
        if not run.corpus:
            return {"system": run.system, "label": BASELINE_LABELS[run.system], "seed": run.seed}
        system, corpus = self.config.systems[run.system], self.config.corpora[run.corpus]
        encoders = ""
        if system.span_encoder:
            video = ", ".join(self.config.encoders[name].label for name in system.encoders)
            encoders = f"video: {video}; spans: {self.config.span_encoders[system.span_encoder].label}"
        return vars(run) | {
            "label": system.label,
            "corpus_label": corpus.label,
            "recipe": self.training(run.system, run.corpus).recipe,
            "decoder": self.config.decoder,
            "data": corpus.description,
            "encoders": encoders,
        }
