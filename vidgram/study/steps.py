"""The steps of a study whose results are kept: all that lead to a grammar or to reference trees.

To have every finished result of a step made again after a change to its code, raise its `version`.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgram.base.digests import file_digest
from vidgram.base.errors import InputError
from vidgram.base.run_files import CHECKPOINT, GRAMMAR, RUN, WEIGHTS
from vidgram.base.settings import overlay
from vidgram.datasets.brackets import packaged_brackets
from vidgram.harvest.treebank.settings import SplitSettings
from vidgram.recipes import retired
from vidgram.recipes.settings import TrainingSettings
from vidgram.reruns.inputs import Code, Files, HubModel, Input, Model, StoredPunctuator, Text, Trees, Videos, Weights
from vidgram.reruns.step import Inputs, Step, without
from vidgram.study.corpora import Captions
from vidgram.study.defining import StepMaker, own_code, step
from vidgram.study.key_files import CATALOGUE, SCORES, STORE
from vidgram.study.plan import Run, Teaching

RUN_FILES = (GRAMMAR, WEIGHTS, RUN)


class Steps(StepMaker):
    """A method that is marked `@step` defines the work of the rule of its name."""

    @step
    def split_treebank(self, treebank: str) -> Step:
        entry = self.config.treebanks[treebank]
        inputs: Inputs = {
            "trees": [self._input(Files, name) for name in entry.trees],
            "words_only": [self._input(Files, name) for name in entry.words_only],
        }
        params = {"split": entry.identity(include=set(SplitSettings.model_fields)), "version": 1}
        if entry.parts:
            params |= self._convention()
        return self._step([f"{self.work}/treebanks/{treebank}"], inputs, params)

    @step
    def harvest(self, corpus: str, shard: int | str) -> Step:
        entry = self.config.corpora[corpus]
        settings = entry.identity(
            include={"harvest", "captions", "captions_per_video", "share", "shards", "exclude_split", "tokenized"}
        )
        if entry.split:
            settings["split"] = {"mirrored": entry.split.mirrored}
        if entry.transcriber:
            settings |= {"transcriber": self.study.model(entry.transcriber), "transcripts": f"{self.work}/transcripts"}
        named = self.config.punctuators[entry.punctuator].model if entry.punctuator else None
        trained = self._stored_punctuator(entry.punctuator)
        inputs: Inputs = {
            "text": [self._input(Text, name, entry.harvest.language, entry.tokenized) for name in entry.text],
            "captions": [self._captions(entry.captions)] if entry.captions else [],
            "split": [self.split_treebank(entry.split.treebank)] if entry.split else [],
            "excluded": [self._input(Files, entry.exclude_youcook2)] if entry.exclude_youcook2 else [],
            "punctuator": trained,
            "models": self._models(named, entry.transcriber),
        }
        made = self._step(
            [f"{self.work}/harvest/{corpus}/shard-{shard}.{ending}" for ending in ("jsonl", "report.json")],
            inputs,
            {"corpus": settings, "punctuator": trained[0].path if trained else named and self.study.model(named)}
            | {"version": 1},
            given={"shard": int(shard), "learnt": f"{self.work}/punctuators/.learnt"},
            compared_as={"corpus": without(settings, "file")},
            key_files=[f"shard-{shard}.jsonl"],
        )
        if "word_times" in entry.harvest.model_fields_set:
            return made
        return replace(made, former_settings=overlay(made.settings, {"corpus": {"harvest": {"word_times": "equal"}}}))

    @step
    def choose_videos(self, corpus: str) -> Step:
        most = self.study.max_sentences(corpus)
        params = {"max_sentences": most, "min_coverage": most and self.config.corpora[corpus].min_coverage}
        inputs: Inputs = {"sentences": self.shards(self.harvest, corpus)}
        return self._step([f"{self.work}/wanted/{corpus}.json"], inputs, params)

    @step
    def fetch_videos(self, corpus: str, shard: int | str) -> Step:
        """The videos are no outputs: one that has gone from the web must outlive any rerun."""
        entry = self.config.corpora[corpus]
        assert entry.fetch and entry.videos
        origin = entry.fetch.identity(include={"origin", "address", "page"})
        return self._step(
            [f"{self.work}/fetched/{corpus}/shard-{shard}.json"],
            {"wanted": [self.choose_videos(corpus)]},
            {"folder": self.study.path(entry.videos), "origin": origin},
            given={"shard": int(shard), "fetch": entry.fetch.model_dump()},
            compared_as={"folder": None},
        )

    @step
    def catalogue_videos(self, corpus: str, shard: int | str) -> Step:
        entry = self.config.corpora[corpus]
        first = list(entry.supplied)[:1]
        inputs: Inputs = {
            "wanted": [self.choose_videos(corpus)],
            "videos": [self._videos(corpus, shard, named=True)] if entry.videos else [],
            "supplied": [self._supplied(corpus, name) for name in first],
        }
        params = {
            "folder": entry.videos and self.study.path(entry.videos),
            "supplied": [self._supplied_settings(corpus, name) for name in first],
        }
        output = f"{self.work}/catalogues/{corpus}/shard-{shard}.json"
        return self._step([output], inputs, params, given=self._machine | {"shard": int(shard)}, **CATALOGUE)

    @step
    def build_dataset(self, corpus: str) -> Step:
        entry = self.config.corpora[corpus]
        inputs: Inputs = {"sentences": self.shards(self.harvest, corpus), "catalogues": self.catalogues(corpus)}
        params = {
            "max_words": entry.harvest.max_words,
            "max_sentences": self.study.max_sentences(corpus),
            "min_coverage": entry.min_coverage,
            "version": 1,
        }
        # A retired run cannot be trained again, so its corpus keeps the order in which no text was spread.
        runs = (self.study.trained_as(run) for run in self.study.runs.values() if run.corpus == corpus)
        has_retired = any(self.study.is_retired(system, corpus) for system in {run.system for run in runs})
        given = {"never_large": sys.maxsize if has_retired else None}
        return self._step([f"{self.work}/datasets/{corpus}"], inputs, params, given=given)

    @step
    def extract_features(self, corpus: str, group: str, shard: int | str) -> Step:
        names, videos = group.split("+"), self._videos(corpus, shard, named=False)
        output = f"{self.work}/features/{corpus}/{group}/shard-{shard}"
        inputs: Inputs = {
            "catalogue": [self.catalogue_videos(corpus, shard)],
            "videos": [videos],
            "models": [model for name in names for model in self._encoder_models(name)],
        }
        params = {
            "folder": videos.path,
            "encoders": {name: self.study.encoder(name) for name in names},
            "short_side": self.config.video.short_side,
            "precision": self.config.compute.precision,
            "version": 1,
        }
        given = self._machine | {"resume": f"{output}.resume"}
        # It waits so that no GPU is spent on a corpus that is below its floor of coverage.
        return self._step([output], inputs, params, given=given, waits=[self.build_dataset(corpus)], **STORE)

    @step
    def import_features(self, corpus: str, encoder: str, shard: int | str) -> Step:
        return self._step(
            [f"{self.work}/supplied/{corpus}/{encoder}/shard-{shard}"],
            {"catalogue": [self.catalogue_videos(corpus, shard)], "source": [self._supplied(corpus, encoder)]},
            {"settings": self._supplied_settings(corpus, encoder)},
            given={"encoder": encoder},
            **STORE,
        )

    @step
    def index_clips(self, corpus: str, encoder: str) -> Step:
        """Find each sentence's rows of features. The index has the digests of the stores, and so stands for them."""
        inputs: Inputs = {"dataset": [self.build_dataset(corpus)], "stores": self.stores(corpus, encoder)}
        output = f"{self.work}/clips/{corpus}/{encoder}"
        return self._step([output], inputs, {}, given={"encoder": encoder}, key_files=["index.json"])

    @step
    def encode_phrases(self, corpus: str, scale: str, encoder: str) -> Step:
        weights = str(self.config.span_encoders[encoder].weights)
        params = {
            "weights": self.study.model(weights),
            "sentences": self.study.size(corpus, scale),
            "precision": self.config.compute.precision,
        }
        return self._step(
            [f"{self.work}/phrases/{corpus}/{scale}/{encoder}"],
            {"dataset": [self.build_dataset(corpus)], "models": self._models(weights)},
            params,
            given=self._machine,
            key_files=["keys.npy", "vectors.npy"],
        )

    @step
    def teach(self, corpus: str, scale: str, teacher: str, seed: int | str) -> Step:
        """`teacher` is a `Teaching.name`, which all systems that ask the same of a teacher share."""
        teaching = self.study.teaching(corpus, teacher)
        output = f"{self.work}/teachers/{corpus}/{scale}/{teacher}/seed-{seed}"
        inputs, params, options = self._lesson(teaching, corpus, scale, seed)
        options["given"]["scratch"] = f"{output}.resume"
        return self._step([output], inputs, params, is_dispensable=True, **options, **SCORES)

    @step
    def parse_by_teacher(self, system: str, corpus: str, scale: str, seed: int | str) -> Step:
        """A teacher that is scored by itself. Its folder gets the trees of each of the run's benchmarks."""
        run = Run(system, corpus, scale, int(seed))
        (teaching,) = self.study.teachings(system, corpus).values()
        benchmarks = self.study.benchmarks[run.folder]
        inputs, params, options = self._lesson(teaching, corpus, scale, seed)
        return self._step(
            [f"{self.work}/teachers-alone/{run.folder}"],
            {**inputs, "references": list(map(self.references, benchmarks))},
            params | {"benchmarks": benchmarks},
            **options,
        )

    @step
    def train(self, system: str, corpus: str, scale: str, seed: int | str) -> Step:
        files = self._run_files(system, corpus, scale, seed)
        if self.study.is_retired(system, corpus):
            given = without(self.study.given_training(system, corpus), "edition")
            given = given if self.study.matcher(system) else without(given, "matching")
            params = {"training": given, "sentences": self.study.size(corpus, scale)}
            return self._step(
                files, {"dataset": [self.build_dataset(corpus)]}, params, refusal=retired.ADVICE, **self._run_options
            )

        training, matcher = self.study.training(system, corpus), self.study.matcher(system)
        experts, teachings = self.config.experts(system, corpus), self.study.teachings(system, corpus)
        stores = [self.stores(corpus, expert) for expert in experts]
        models, phrases = self._training_models(training, self.config.corpora[corpus].harvest.language), []
        span_encoder = self.config.systems[system].span_encoder
        if span_encoder:
            spans = self.config.span_encoders[span_encoder]
            models += self._models(spans.weights, own_code(spans.kind), files=self.study.matcher_files(system))
            phrases = [self.encode_phrases(corpus, scale, span_encoder)] if spans.declared.is_frozen else []
        self._refuse_own_start(training.start_from, Run(system, corpus, scale, int(seed)))
        inputs: Inputs = {
            "dataset": [self.build_dataset(corpus)],
            "clips": [self.index_clips(corpus, expert) for expert in experts],
            "phrases": phrases,
            "teachers": [self.teach(corpus, scale, teaching.name, seed) for teaching in teachings.values()],
            "models": models,
            "start": self._start(training.start_from),
            "development": self._development(training.development.trees),
        }
        return self._step(
            files,
            inputs,
            self._data_params(corpus, scale) | {"matcher": matcher and matcher.identity(), "experts": experts},
            given=self._task_values(training, seed, stores),
            compared_as={"training": training.effective(has_matcher=bool(matcher)).identity(), "stores": None},
            waits=[shard for shards in stores for shard in shards],
            **self._run_options,
        )

    def _development(self, path: str | None) -> list[Step | Input]:
        """Trees that this study holds out of a treebank are waited for."""
        if not path:
            return []
        name = Path(path).stem
        return [
            self.hold_out_references(name) if path == self.study.held_out_trees(name) else self._input_at(Trees, path)
        ]

    def _lesson(
        self, teaching: Teaching, corpus: str, scale: str, seed: int | str
    ) -> tuple[Inputs, dict[str, Any], dict[str, Any]]:
        """The inputs, the params and the further arguments of `_step` for a step that asks one teacher."""
        stores = [self.stores(corpus, expert) for expert in teaching.experts]
        inputs: Inputs = {
            "dataset": [self.build_dataset(corpus)],
            "clips": [self.index_clips(corpus, expert) for expert in teaching.experts],
            "models": self._models(own_code(str(teaching.teacher.kind))),
            "start": self._start(teaching.training.start_from),
        }
        options = {
            "given": self._task_values(teaching.training, seed, stores) | {"teacher": teaching.teacher.model_dump()},
            "compared_as": {"teacher": teaching.settings},
            "waits": [shard for shards in stores for shard in shards],
        }
        return inputs, self._data_params(corpus, scale) | {"experts": teaching.experts}, options

    def _task_values(self, training: TrainingSettings, seed: int | str, stores: list[list[Step]]) -> dict[str, Any]:
        """What `task_of` reads, beside the params of `_data_params`."""
        folders = [[shard.path for shard in shards] for shards in stores]
        return self._machine | {"training": training.model_dump(), "seed": int(seed), "stores": folders}

    def _start(self, folder: str | None) -> list[Step | Input]:
        """A grammar that this study makes is waited for. Of any other folder, only the files that are read count."""
        if not folder:
            return []
        run = self._run_in(folder)
        if run:
            return [self.grammar(run)]
        is_unfinished = Path(folder, CHECKPOINT).exists() and not Path(folder, GRAMMAR).exists()
        names = [CHECKPOINT] if is_unfinished else [GRAMMAR, WEIGHTS]
        return [self._input_at(Files, str(Path(folder, name))) for name in names]

    def _run_in(self, folder: str) -> Run | None:
        """The run of this study whose grammar lies in `folder`, if any."""
        runs = (run for run in self.study.runs.values() if self.study.has_grammar(run))
        wanted = Path(folder).resolve()
        return next((run for run in runs if Path(self.results, "runs", run.folder).resolve() == wanted), None)

    def _refuse_own_start(self, folder: str | None, own: Run) -> None:
        run = self._run_in(folder) if folder else None
        if run and self.study.trained_as(run) == own:
            raise InputError(f"{folder} cannot start from itself. Give start_from to another system alone.")

    @step
    def borrow_grammar(self, system: str, corpus: str, scale: str, seed: int | str) -> Step:
        lender = self.train(str(self.config.systems[system].grammar_of), corpus, scale, seed)
        params = {"links": lender.outputs}
        files = self._run_files(system, corpus, scale, seed)
        return self._step(files, {"lender": [lender]}, params, **self._run_options)

    @step
    def copy_references(self, benchmark: str) -> Step:
        entry = self.config.benchmarks[benchmark]
        inputs: Inputs = {"trees": [self._input(Trees, name) for name in entry.tree_files]}
        params = {"normalise": entry.normalise, "version": 2} | self._convention()
        return self._step([f"{self.work}/references/{benchmark}.trees"], inputs, params)

    @step
    def hold_out_references(self, benchmark: str) -> Step:
        split = self.config.benchmarks[benchmark].split
        assert split
        inputs: Inputs = {"split": [self.split_treebank(split.treebank)]}
        params = split.model_dump(include={"part", "mirrored"})
        # A treebank's own parts have been cleaned by the convention already.
        if not self.config.treebanks[split.treebank].parts:
            params |= self._convention()
        return self._step([f"{self.work}/references/{benchmark}.trees"], inputs, params)

    def _convention(self) -> dict[str, str]:
        """A convention decides the references' words. The default is left out, so that earlier results stay current."""
        return self.config.model_dump(include={"convention"}, exclude_defaults=True)

    @step
    def read_captions(self, benchmark: str) -> Step:
        captions = self.config.benchmarks[benchmark].captions
        assert captions
        output, params = f"{self.work}/references/{benchmark}.jsonl", {"captions": captions.identity(exclude={"file"})}
        return self._step([output], {"captions": [self._captions(captions)]}, params)

    @step
    def join_references(self, benchmark: str) -> Step:
        entry = self.config.benchmarks[benchmark]
        assert entry.trees and entry.captions
        brackets = packaged_brackets()[str(entry.trees)]
        return self._step(
            [f"{self.work}/references/{benchmark}.trees"],
            {"sentences": [self.read_captions(benchmark)]},
            {"brackets": file_digest(brackets.file), "normalise": entry.normalise},
            given={"name": entry.trees, "place": self.study.path(entry.captions.file)},
        )

    @step
    def parse_references(self, benchmark: str) -> Step:
        model = self._unpacked(self.config.benchmarks[benchmark].benepar, "model")
        inputs: Inputs = {"sentences": [self.read_captions(benchmark)], "model": [model]}
        return self._step([f"{self.work}/references/{benchmark}.trees"], inputs, {})

    def grammar(self, run: Run) -> Step:
        """The step that gives a run on a corpus its grammar or, for a teacher that is scored by itself, its trees."""
        define = self.borrow_grammar if self.config.systems[run.system].grammar_of else self.train
        if not self.study.has_grammar(run):
            define = self.parse_by_teacher
        return define(run.system, run.corpus, run.scale, run.seed)

    def references(self, benchmark: str) -> Step:
        """The step that gives a benchmark its reference trees."""
        return getattr(self, self.config.benchmarks[benchmark].rule)(benchmark)

    def shards(self, define: Callable[..., Step], corpus: str, *names: str) -> list[Step]:
        """The steps that `define` gives for each shard of a corpus."""
        return [define(corpus, *names, shard) for shard in range(self.config.corpora[corpus].shards)]

    def _stored_punctuator(self, name: str | None) -> list[StoredPunctuator]:
        """The weights that an earlier release trained for this study, if the config's entry is of that kind."""
        if not name or not self.config.punctuators[name].transcripts:
            return []
        stored = StoredPunctuator(f"{self.work}/punctuators/{name}")
        if not (stored.exists() or self.config.redraw or self.config.finished_only):
            raise InputError(
                f"punctuators.{name} has `transcripts` to train on, which vidgram no longer does, and {stored.path} "
                "holds no earlier result. Give it a `model`, or remove the corpus's `punctuator` to use vidgram's own."
            )
        return [stored]

    def catalogues(self, corpus: str) -> list[Step]:
        entry = self.config.corpora[corpus]
        return self.shards(self.catalogue_videos, corpus) if entry.videos or entry.supplied else []

    def stores(self, corpus: str, encoder: str) -> list[Step]:
        """The steps whose folders hold an encoder's features, each under the encoder's name."""
        if encoder in self.config.corpora[corpus].supplied:
            return self.shards(self.import_features, corpus, encoder)
        group = self.study.feature_group(corpus, encoder, Path(self.work, "features", corpus))
        return self.shards(self.extract_features, corpus, group)

    @property
    def _run_options(self) -> dict[str, Any]:
        """The further fields of a step that gives a run its grammar."""
        stale = ["summary.csv", *(f"{benchmark}.trees" for benchmark in self.config.benchmarks)]
        return {"in_place": True, "key_files": RUN_FILES[:2], "makes_stale": stale}

    def _run_files(self, system: str, corpus: str, scale: str, seed: int | str) -> list[str]:
        return [f"{self.results}/runs/{system}/{corpus}/{scale}/seed-{seed}/{name}" for name in RUN_FILES]

    def _data_params(self, corpus: str, scale: str) -> dict[str, Any]:
        return {
            "sentences": self.study.size(corpus, scale),
            "language": self.config.corpora[corpus].harvest.language,
            "precision": self.config.compute.precision,
            "version": 1,
        }

    def _training_models(self, training: TrainingSettings, language: str) -> list[Model]:
        """The study has made a model's name a path already, if it is one."""
        models: list[Model] = [*map(Code, training.own_code())]
        encoder = training.probe.encoder_for(language) if training.probe else None
        for name in filter(None, [training.grammar.language_model, encoder]):
            is_local = Path(name).exists() or name in self._sources
            models.append(self._input_at(Weights, name) if is_local else HubModel(name))
        return models

    def _captions(self, captions: Captions) -> Step | Input:
        is_release = captions.format == "pentathlon"
        return self._unpacked(captions.file, "release") if is_release else self._input(Files, captions.file)

    def _videos(self, corpus: str, shard: int | str, named: bool) -> Videos:
        entry, wanted = self.config.corpora[corpus], self.choose_videos(corpus).path
        fetch = self.fetch_videos(corpus, shard) if entry.fetch else None
        return self._input(Videos, str(entry.videos), wanted, int(shard), named, maker=fetch)

    def _supplied(self, corpus: str, name: str) -> Step | Input:
        entry = self.config.corpora[corpus]
        if path := entry.supplied[name].path:
            return self._input(Files, path, (".npy",))
        assert entry.captions
        return self._captions(entry.captions)

    def _supplied_settings(self, corpus: str, name: str) -> dict[str, Any]:
        return self.config.corpora[corpus].supplied[name].identity(exclude={"path", "label"})
