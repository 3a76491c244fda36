"""From a config to its runs, and to what each of them needs."""

import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.example.settings import CORPUS, FOLDER, PREFIX
from vidgram.matching.settings import MatcherSettings, SpanEncoderSettings
from vidgram.recipes import retired
from vidgram.recipes.ancestry import chosen_on, describe_inherited
from vidgram.recipes.records import in_edition_of
from vidgram.recipes.settings import DEFAULT_RECIPE, RECIPES, DevelopmentSettings, TrainingSettings
from vidgram.report.rows import run_folder
from vidgram.report.settings import Entrant, FigureSettings, TableSettings, TreeFigureSettings
from vidgram.sources.registry import load_sources
from vidgram.study.config import Config
from vidgram.study.fields import scale_size
from vidgram.study.substitutes import replaced_sources
from vidgram.teachers.settings import TeacherSettings

BASELINE_LABELS = {"left": "Left-branching", "right": "Right-branching", "random": "Random", "ceiling": "Ceiling"}


@dataclass(frozen=True)
class Run:
    """A model trained once, or what has no corpus or scale: a baseline, or another tool's trees."""

    system: str
    corpus: str
    scale: str
    seed: int

    @property
    def folder(self) -> str:
        return run_folder(self.system, self.corpus, self.scale, self.seed)


@dataclass(frozen=True)
class Teaching:
    """What a system asks of one of its teachers. Systems that ask the same share the teacher's scores."""

    teacher: TeacherSettings
    training: TrainingSettings
    """The system's training, which chooses the sentences to score and the words that are known."""
    experts: tuple[str, ...]
    """The encoders whose features the teacher reads."""

    @property
    def settings(self) -> dict[str, Any]:
        """The values that decide the scores."""
        return self.training.for_teacher(self.teacher, has_clips=bool(self.experts))

    @property
    def name(self) -> str:
        """The name of the scores' folder: the teacher's kind, and a digest of what is asked of it."""
        kind = re.sub(r"[^A-Za-z0-9]+", "-", str(self.teacher.kind)).strip("-") or "teacher"
        start = self.training.start_from and os.path.relpath(self.training.start_from)
        return f"{kind}-{digest_of([self.teacher.kind, self.settings, self.experts, start])[:8]}"


class Study:
    """A checked config, with the runs that its experiments list."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = Config.check(config)
        sources = load_sources(self.config.sources, self.config.mirror)
        self.sources = {source.path: source for source in sources.values()}
        """The registry's sources, by their path under the data folder."""
        self.replaced = replaced_sources(self.config, self.sources, self.path)
        """For each corpus that reads its substitute, the dead sources that this stands in for."""
        if self.replaced:
            substitutes = {name: self.config.corpora[name].model_dump()["substitute"] for name in self.replaced}
            self.config = Config.check(overlay(config, {"corpora": substitutes}))
        self.runs: dict[str, Run] = {}
        """The study's runs, by their folder."""
        self.benchmarks: dict[str, list[str]] = {}
        """The benchmarks on which each run is scored, by the run's folder."""
        self._written: dict[tuple[str, str], dict[str, Any]] = {}
        self.merged_scales = self._scales_past_the_limit()
        """For a system, a corpus and a scale that adds nothing to its training: the scale that stands for it."""
        for experiment in self.config.experiments:
            for system, scale, seed in product(
                experiment.systems, experiment.scales, experiment.seeds or self.config.seeds
            ):
                if system in self.config.baselines or self.is_outside(system):
                    run = Run(system, "", "", seed if system == "random" else 0)
                else:
                    corpus = str(experiment.corpus)
                    run = Run(system, corpus, self.merged_scales.get((system, corpus, scale), scale), seed)
                self.runs[run.folder] = run
                self.benchmarks[run.folder] = sorted({*self.benchmarks.get(run.folder, ()), *experiment.benchmarks})
                trained = self.trained_as(run)
                self.runs.setdefault(trained.folder, trained)
                self.benchmarks.setdefault(trained.folder, [])
        self.trained_on = sorted({run.corpus for run in self.runs.values() if run.corpus})
        self.harvested = sorted({*self.trained_on, *self.config.also_harvest})
        own = [name for name in self.harvested if name != CORPUS]
        if own and Path(self.config.data) == Path(FOLDER):
            raise InputError(f"Set `data` to the folder with the files of {own[0]}. {FOLDER} is the example's.")
        self.tables = {table.name: table for table in self.config.tables}
        self.figures = {figure.name: figure for figure in self.config.figures}
        self.tree_figures = {figure.name: figure for figure in self.config.tree_figures}
        for system, corpus in {(self.trained_as(run).system, run.corpus) for run in self.runs.values() if run.corpus}:
            self._require_long_sentences(system, corpus)
        for system, corpus in {(run.system, run.corpus) for run in self.runs.values() if run.corpus}:
            self.decoding(system, corpus)
        for figure in self.config.tree_figures:
            self.panels(figure)
        self.contrasts = [self._contrast(pair.of, pair.less) for pair in self.config.differences]
        """For each difference, the folders of both sides' runs, and the benchmarks that all of them share."""

    def _scales_past_the_limit(self) -> dict[tuple[str, str, str], str]:
        """A recipe with teachers takes at most `focus.sentences`, so all scales past that would give one grammar.

        The smallest of them stands for the others, unless a table or figure asks for those by name.
        """
        listed: dict[tuple[str, str], set[str]] = defaultdict(set)
        for experiment in self.config.experiments:
            for system in experiment.systems:
                if system in self.config.systems and not self.is_outside(system):
                    listed[system, str(experiment.corpus)].update(experiment.scales)
        merged: dict[tuple[str, str, str], str] = {}
        for (system, corpus), scales in listed.items():
            trained = self.config.systems[system].grammar_of or system
            if self.is_retired(trained, corpus):
                continue
            training = self.training(trained, corpus)
            sizes = {scale: self.size(corpus, scale) or sys.maxsize for scale in scales}
            ascending = sorted(scales, key=lambda scale: (sizes[scale], scale))
            past = [scale for scale in ascending if training.is_limit_reached(sizes[scale])]
            merged |= {(system, corpus, scale): past[0] for scale in past[1:] if scale not in self.config.named_scales}
        return merged

    def _require_long_sentences(self, system: str, corpus: str) -> None:
        harvest, wanted = self.config.corpora[corpus].harvest, self.training(system, corpus).max_words or 0
        if wanted > harvest.max_words and "max_words" not in harvest.model_fields_set:
            raise InputError(
                f"{system} is to train on sentences of up to {wanted} words, but {corpus} keeps those of up to "
                f"{harvest.max_words}. Set corpora.{corpus}.harvest.max_words."
            )

    def _contrast(self, *sides: Entrant) -> tuple[list[str], list[str], list[str]]:
        first, second = map(self.shown_in, sides)
        if not (first and second):
            raise InputError(f"differences: no experiment gives ({sides[bool(first)]}).")
        shared = set.intersection(*(set(self.benchmarks[folder]) for folder in first + second))
        if not shared:
            raise InputError(f"differences: ({sides[0]}) and ({sides[1]}) share no benchmark.")
        return first, second, sorted(shared)

    def is_outside(self, system: str) -> bool:
        """Whether the system stands for another tool's trees."""
        return system in self.config.systems and bool(self.config.systems[system].trees)

    def outside_trees(self, system: str, benchmark: str) -> str:
        return self.path(self.config.systems[system].trees[benchmark])

    def trained_as(self, run: Run) -> Run:
        """The run that trains this one's grammar: itself, unless its system has `grammar_of`."""
        return replace(run, system=self.config.systems[run.system].grammar_of or run.system) if run.corpus else run

    def decoding(self, system: str, corpus: str) -> dict[str, Any]:
        """The arguments of `Parser.parse`."""
        entry = self.config.systems[system]
        own = self.training(entry.grammar_of or system, corpus).decoder
        if self.given_training(entry.grammar_of or system, corpus).get("recipe") == retired.RECIPE:
            own = retired.DECODER
        decoder = entry.decoder or self.config.decoder or own
        if entry.right_edge_bonus and decoder != "minimum-risk":
            raise InputError(
                f"systems.{system}: a right_edge_bonus is added to marginals, so it needs decoder: minimum-risk."
            )
        return {"decoder": decoder, "right_edge_bonus": entry.right_edge_bonus}

    def has_grammar(self, run: Run) -> bool:
        """False for a baseline, another tool's trees, and a teacher that is scored by itself."""
        return bool(run.corpus) and not self.config.systems[run.system].teacher

    def teachings(self, system: str, corpus: str) -> dict[str, Teaching]:
        """What a system asks of each of its teachers on a corpus, by the teacher's name in the system."""
        training, experts = self.training(system, corpus), self.config.experts(system, corpus)
        # Training's watch is no business of a teacher's, whose job may lack its trees.
        training = training.model_copy(update={"development": DevelopmentSettings()})
        return {
            name: Teaching(teacher, training, experts if experts and teacher.declared.reads_clips else ())
            for name, teacher in training.voters().items()
        }

    def teaching(self, corpus: str, name: str) -> Teaching:
        """The teaching of this `Teaching.name` that some system asks for on the corpus."""
        listed = [run.system for run in self.runs.values() if run.corpus == corpus]
        for system in dict.fromkeys([*listed, *self.config.systems]):
            for teaching in self.teachings(system, corpus).values():
                if teaching.name == name:
                    return teaching
        raise InputError(f"No system on {corpus} has the teacher {name}.")

    def path(self, name: str) -> str:
        """A file or folder that the config names: in the data folder, or by a prefix in one that the study writes."""
        for prefix, folder in (PREFIX, FOLDER), ("results:", f"results/{self.config.study}"):
            if name.startswith(prefix):
                return str(Path(folder, name.removeprefix(prefix)))
        return str(Path(self.config.data).expanduser() / Path(name).expanduser())

    def is_local(self, model: str) -> bool:
        """Whether a model's name is that of a source, or of something in the data folder, and not a hub's."""
        return model in self.sources or Path(self.path(model)).exists()

    def model(self, name: str) -> str:
        return self.path(name) if self.is_local(name) else name

    def size(self, corpus: str, scale: str) -> int | None:
        """The sentences in a scale. None for all."""
        return self.config.corpora[corpus].sizes.get(scale) or scale_size(scale)

    def max_sentences(self, corpus: str) -> int | None:
        entry = self.config.corpora[corpus]
        sizes = {self.size(corpus, run.scale) for run in self.runs.values() if run.corpus == corpus}
        if entry.max_sentences or not entry.fetch or None in sizes:
            return entry.max_sentences
        return max(filter(None, sizes), default=None)

    def experts(self, corpus: str) -> set[str]:
        """The encoders and supplied features that any run on this corpus reads."""
        systems = {run.system for run in self.runs.values() if run.corpus == corpus}
        return {name for system in systems for name in self.config.experts(system, corpus)}

    def panels(self, figure: TreeFigureSettings) -> list[str]:
        """The folder of each panel's run: that of the first seed, since none may be chosen on test trees."""
        folders = []
        for panel in figure.panels:
            fitting = (folder for folder in self.shown_in(panel) if figure.benchmark in self.benchmarks[folder])
            folder = next(fitting, None)
            if not folder:
                raise InputError(f"{figure.name}: no experiment gives the panel ({panel}) on {figure.benchmark}.")
            folders.append(folder)
        return folders

    def shown_in(self, output: TableSettings | FigureSettings | Entrant) -> list[str]:
        """The folders of the runs that a table, a figure, a panel or one side of a difference selects."""
        return [folder for folder, run in self.runs.items() if output.selects(run.system, run.corpus, run.scale)]

    def given_training(self, system: str, corpus: str) -> dict[str, Any]:
        """The keys that the config gives a system's training. A system's win over its corpus's, and the study's."""
        entry = self.config.systems[system]
        given = overlay(self.config.training, self.config.corpora[corpus].training, entry.training)
        if not entry.teacher:
            return given
        # A teacher by itself reads the sentences that it would read for the recipe, and replaces the recipe's teachers.
        given = overlay({"recipe": DEFAULT_RECIPE}, given)
        silenced = {name: {"weight": 0} for name in RECIPES[given["recipe"]].values.get("teachers", ())}
        return given | {"teachers": silenced | {"alone": entry.teacher.model_dump() | {"weight": 1}}}

    def is_retired(self, system: str, corpus: str) -> bool:
        """Whether the system's finished runs still count, but none can be trained."""
        return retired.is_retired(self.given_training(system, corpus))

    def _written_training(self, system: str, corpus: str) -> TrainingSettings:
        """A system's training settings, with the files as the config names them."""
        if (system, corpus) not in self._written:
            given = retired.without_retired(self.given_training(system, corpus))
            # Finished runs stay finished, and a new seed, scale or control is trained as the runs beside it were.
            peers = (name for name in self.config.systems if self._shows_edition(name, corpus))
            beside = (folder for name in peers for folder in self._begun(name, corpus))
            self._written[system, corpus] = in_edition_of(self._begun(system, corpus), given, beside)
        return TrainingSettings.check(self._written[system, corpus])

    def _begun(self, system: str, corpus: str) -> Iterable[Path]:
        """The folders of a system's runs on the disk."""
        return Path("results", self.config.study, "runs", system, corpus).glob("*/seed-*")

    def _shows_edition(self, system: str, corpus: str) -> bool:
        """Whether its runs tell which edition the study took by itself. Without video, those of `released` agree."""
        entry, given = self.config.systems[system], self.given_training(system, corpus)
        differs = given.get("recipe", "released") != "released" or entry.span_encoder is not None
        return differs and not entry.grammar_of and "edition" not in given

    def training(self, system: str, corpus: str) -> TrainingSettings:
        settings = self._written_training(system, corpus)
        grammar, development = settings.grammar, settings.development
        if grammar.language_model:
            grammar = grammar.model_copy(update={"language_model": self.model(grammar.language_model)})
        if development.trees:
            trees = self.held_out_trees(development.trees) or self.path(development.trees)
            development = development.model_copy(update={"trees": trees})
        probe = settings.probe
        if probe and probe.encoder:
            probe = probe.model_copy(update={"encoder": self.model(probe.encoder)})
        start = settings.start_from and self.path(settings.start_from)
        placed = {"grammar": grammar, "development": development, "probe": probe, "start_from": start}
        return settings.model_copy(update=placed)

    def held_out_trees(self, name: str) -> str | None:
        """The file of a treebank's benchmark, such as `ptb-dev`. None for any other name."""
        entry = self.config.benchmarks.get(name)
        return f"work/{self.config.study}/references/{name}.trees" if entry and entry.split else None

    def matcher(self, name: str) -> MatcherSettings | None:
        system = self.config.systems[name]
        if system.span_encoder is None:
            return None
        encoder = self.config.span_encoders[system.span_encoder]
        files = {key: self.path(file) for key, file in self.text_files(encoder).items()}
        is_mmc, is_file = system.model == "mmc-pcfg", system.projection not in ("random", "identity")
        return MatcherSettings(
            span_encoder=encoder.model_copy(update=files | {"label": ""}),
            video_head=system.video_head or ("transformer" if is_mmc else "linear"),
            similarity=system.similarity or ("gated" if is_mmc else "dot"),
            projection=self.path(system.projection) if is_file else system.projection,
        )

    def matcher_files(self, name: str) -> list[str]:
        """The files and folders in the data folder that a system's matcher starts from."""
        system = self.config.systems[name]
        if system.span_encoder is None:
            return []
        files = self.text_files(self.config.span_encoders[system.span_encoder]).values()
        return sorted({*files, system.projection} - {"random", "identity"})

    def text_files(self, encoder: SpanEncoderSettings) -> dict[str, str]:
        """The keys of an encoder of text that name something in the data folder, and their values."""
        named = encoder.model_dump(include={"weights", "dictionary"}).items()
        return {key: file for key, file in named if file and (encoder.declared.reads_files or self.is_local(file))}

    def encoder(self, name: str) -> dict[str, Any]:
        """An encoder's settings, without the label, so that renaming it extracts nothing again."""
        files = {key: self.path(file) for key, file in self.encoder_files(name).items()}
        return self.config.encoders[name].identity(exclude={"label"}) | files

    def encoder_files(self, name: str) -> dict[str, str]:
        """The keys of an encoder that name something in the data folder."""
        entry = self.config.encoders[name]
        named = entry.model_dump(include={"weights", "vectors"}).items()
        return {key: file for key, file in named if file and (key in entry.files or self.is_local(file))}

    def feature_group(self, corpus: str, encoder: str, stored: Path) -> str:
        """The encoders that share one decoding with this one, joined by `+`.

        `stored` has a folder for each group. Once a shard is done an encoder stays in its group, so that adding
        another of its frame rate does not extract it again.
        """
        encoders = self.config.encoders
        alike = {name for name, entry in encoders.items() if entry.fps == encoders[encoder].fps}
        alike -= set(self.config.corpora[corpus].supplied)
        started = [
            set(path.name.split("+")) for path in sorted({shard.parent for shard in stored.glob("*/shard-*[0-9]")})
        ]
        groups = [group for group in started if group <= alike]
        experts = self.experts(corpus)
        groups.append(((experts if encoder in experts else {encoder}) & alike).difference(*groups))
        return "+".join(sorted(next(group for group in groups if encoder in group)))

    def chosen_on(self, system: str, corpus: str) -> str:
        """The reference trees by which its grammar, or one that it started from, was chosen. Empty if none."""
        training = self._written_training(self.config.systems[system].grammar_of or system, corpus)
        named, trees = [], training.development.trees
        if trees and training.development.choice == "f1":
            same = [
                entry.label
                for name, entry in self.config.benchmarks.items()
                if (entry.split and name == trees) or self.path(trees) in map(self.path, entry.tree_files)
            ]
            named.append(f"{trees} (the benchmark {same[0]} itself)" if same else trees)
        if training.start_from:
            named += describe_inherited(chosen_on(Path(self.path(training.start_from))))
        return " and ".join(named)

    def describe_benchmark(self, name: str) -> dict[str, str]:
        """What a run's summary row says of a benchmark."""
        entry = self.config.benchmarks[name]
        about = entry.model_dump(include={"label", "references"})
        if entry.split and entry.split.mirrored:
            about["mirror_of"] = f"{entry.split.treebank}-{entry.split.part}"
        return about

    def describe(self, run: Run) -> dict[str, Any]:
        """The columns of a run's summary row that the config decides."""
        if self.is_outside(run.system):
            return {"system": run.system} | self.config.systems[run.system].model_dump(include={"label", "origin"})
        if not run.corpus:
            return {"system": run.system, "label": BASELINE_LABELS[run.system], "seed": run.seed}
        trained, shown = self.trained_as(run).system, self.config.systems[run.system]
        corpus, training = self.config.corpora[run.corpus], self._written_training(trained, run.corpus)
        columns = vars(run) | {
            "label": shown.label,
            "corpus_label": corpus.label,
            "language": corpus.harvest.language,
            "data": corpus.description,
            "grid": shown.point and shown.point.grid,
            "grid_values": shown.point and json.dumps(shown.point.values, ensure_ascii=False),
            "prior": ", and a ".join(training.priors()),
        }
        if shown.teacher:
            return columns | {"teacher_alone": shown.teacher.description}
        development = training.development
        columns |= self._describe_encoders(trained, run.corpus)
        return columns | {
            "recipe": self.given_training(trained, run.corpus).get("recipe", training.recipe),
            "decoder": self.decoding(run.system, run.corpus)["decoder"],
            "start_from": training.start_from,
            "watched_on": (development.trees or "held-out sentences") if development.is_on else "",
            "chosen_on": self.chosen_on(run.system, run.corpus),
            "decoder_prior": retired.describe_bonus(shown.right_edge_bonus) if shown.right_edge_bonus else "",
            "teacher_descriptions": {teacher.kind: teacher.description for teacher in training.voters().values()},
        }

    def _describe_encoders(self, system: str, corpus: str) -> dict[str, str]:
        """The columns that name a system's encoders: that of video, that of spans, and all in one for the notes."""
        training, span_encoder = self._written_training(system, corpus), self.config.systems[system].span_encoder
        entries = self.config.encoders | self.config.corpora[corpus].supplied
        video = ", ".join(entries[name].label for name in self.config.experts(system, corpus))
        if video and training.shuffled_videos:
            video += " (clips shuffled among sentences)"
        spans = self.config.span_encoders[span_encoder].label if span_encoder else ""
        model = training.grammar.language_model
        parts = {"video": video, "spans": spans, "sentences": model and f"{Path(model).name}, frozen"}
        if training.probe:
            parts["attention"] = training.probe.describe(self.config.corpora[corpus].harvest.language)
        together = "; ".join(f"{role}: {text}" for role, text in parts.items() if text)
        return {"encoders": together, "video_encoders": video, "span_encoder": spans}
