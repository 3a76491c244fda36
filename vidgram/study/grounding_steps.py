"""The steps of a study's `grounding` whose results are kept."""

from typing import Any

from vidgram.base.run_files import RUN
from vidgram.reruns.inputs import Files, Videos
from vidgram.reruns.step import Inputs, Step
from vidgram.study.defining import StepMaker, step
from vidgram.study.grounding import GroundingPlan
from vidgram.study.key_files import CATALOGUE, STORE
from vidgram.study.steps import Steps

MODEL_FILES = ("comma.json", "comma.safetensors", RUN)
_MODEL: dict[str, Any] = {"in_place": True, "key_files": ["comma.safetensors"]}


class GroundingSteps(StepMaker):
    def __init__(self, plan: GroundingPlan, steps: Steps) -> None:
        super().__init__(plan.study)
        self.plan, self.steps = plan, steps
        self._numbers = {"precision": self.config.compute.precision, "version": 1}

    @step
    def train_comma(self, system: str, seed: int | str) -> Step:
        corpus, encoder = self.plan.features(system)
        words = self.plan.settings.text_encoders[self.plan.systems[system].text_encoder]
        stores = self.steps.stores(corpus, encoder)
        inputs: Inputs = {
            "dataset": [self.steps.build_dataset(corpus)],
            "clips": [self.steps.index_clips(corpus, encoder)],
            "models": self._models(words.weights, files=self.plan.weights(system)),
        }
        return self._step(
            [f"{self.results}/grounding/clips/{system}/seed-{seed}/{name}" for name in MODEL_FILES],
            inputs,
            {"run": self.plan.run(system)} | self._numbers,
            given=self._machine | {"seed": int(seed), "stores": [shard.path for shard in stores]},
            waits=stores,
            **_MODEL,
        )

    @step
    def detect_objects(self, corpus: str, encoder: str, share: str) -> Step:
        detection, stores = self.plan.settings.detection, self.steps.stores(corpus, encoder)
        inputs: Inputs = {
            "dataset": [self.steps.build_dataset(corpus)],
            "clips": [self.steps.index_clips(corpus, encoder)],
            "catalogues": self.steps.catalogues(corpus),
            "models": self._models(detection.detector),
        }
        params = {"detection": detection.model_dump() | {"detector": self.study.model(detection.detector)}}
        given = {
            "held_out": float(share),
            "encoder": self.study.encoder(encoder),
            "folder": self.study.path(str(self.config.corpora[corpus].videos)),
            "stores": [shard.path for shard in stores],
        }
        output = f"{self.work}/objects/{corpus}/{encoder}/{share}.json"
        return self._step([output], inputs, params | {"version": 1}, given=self._machine | given, waits=stores)

    @step
    def fetch_segments(self, benchmark: str) -> Step:
        entry = self.plan.benchmarks[benchmark]
        assert entry.fetch
        origin = entry.fetch.identity(include={"origin", "address", "page"})
        return self._step(
            [f"{self.work}/segments/{benchmark}/fetched.json"],
            {"annotations": self._annotations(benchmark)},
            {"folder": self.study.path(entry.videos), "origin": origin},
            given={"fetch": entry.fetch.model_dump()},
            compared_as={"folder": None},
        )

    @step
    def catalogue_segments(self, benchmark: str) -> Step:
        videos = self._videos(benchmark, named=True)
        return self._step(
            [f"{self.work}/segments/{benchmark}/catalogue.json"],
            {"annotations": self._annotations(benchmark), "videos": [videos]},
            {"folder": videos.path, "min_coverage": self.plan.benchmarks[benchmark].min_coverage},
            given=self._machine,
            **CATALOGUE,
        )

    @step
    def encode_segments(self, benchmark: str, encoder: str) -> Step:
        videos = self._videos(benchmark, named=False)
        inputs: Inputs = {
            "annotations": self._annotations(benchmark),
            "catalogue": [self.catalogue_segments(benchmark)],
            "videos": [videos],
            "models": self._encoder_models(encoder),
        }
        params: dict[str, Any] = {"folder": videos.path, "encoder": self.study.encoder(encoder)}
        params |= {"short_side": self.config.video.short_side} | self._numbers
        output = f"{self.work}/segments/{benchmark}/encoded/{encoder}"
        return self._step([output], inputs, params, given=self._machine, **STORE)

    @step
    def extract_regions(self) -> Step:
        regions = self.plan.flickr.regions
        endings = ("",) if regions.supplied else (".jpg", ".jpeg", ".png")
        inputs: Inputs = {
            "lists": [self._input(Files, name) for name in self.plan.entities()[1:]],
            "source": [self._input(Files, regions.supplied or regions.images, endings)],
            "models": self._models(regions.detector),
        }
        params = {"detector": regions.detector and self.study.model(regions.detector), "regions": regions.count}
        output = f"{self.work}/flickr30k/regions"
        return self._step([output], inputs, params | {"version": 1}, given=self._machine, **STORE)

    @step
    def encode_captions(self) -> Step:
        captions = self.plan.flickr.captions
        inputs: Inputs = {
            "entities": [self._input(Files, name) for name in self.plan.entities()],
            "tagger": [self._input(Files, captions.tagger)],
            "models": self._models(captions.weights),
        }
        params = {
            "weights": self.study.model(captions.weights),
            "nouns": captions.identity(include={"candidates", "negatives"}),
        }
        output = f"{self.work}/flickr30k/captions"
        # The index has the digests of the arrays.
        return self._step([output], inputs, params | self._numbers, given=self._machine, key_files=["index.json"])

    @step
    def train_phrases(self, system: str, seed: int | str) -> Step:
        return self._step(
            [f"{self.results}/grounding/phrases/{system}/seed-{seed}/{name}" for name in MODEL_FILES],
            {"captions": [self.encode_captions()], "regions": [self.extract_regions()]},
            {"run": self.plan.phrase_run(system)} | self._numbers,
            given=self._machine | {"seed": int(seed)},
            **_MODEL,
        )

    def behind(self, target: str) -> list[Step]:
        """The models that a table or picture shows, and what it needs of its benchmark."""
        seeds = self.config.seeds[:1] if target in self.plan.pictures else self.config.seeds
        shown = self.plan.pictures.get(target) or self.plan.tables[target]
        if not (systems := self.plan.trained(target)):
            return [self.train_phrases(system, seed) for system in self.plan.tables[target].systems for seed in seeds]
        steps = [self.train_comma(system, seed) for system in systems for seed in seeds]
        if target in self.plan.tables and self.plan.is_detected(target):
            return [*steps, self.detect_objects(*self.plan.detected(systems[0]))]
        if shown.benchmark not in self.plan.benchmarks:
            return steps
        if target in self.plan.pictures:
            return [*steps, self.catalogue_segments(shown.benchmark)]
        return steps + [self.encode_segments(shown.benchmark, self.plan.systems[name].encoder) for name in systems]

    def _annotations(self, benchmark: str) -> list[Files]:
        return [self._input(Files, name) for name in self.plan.annotations(benchmark)]

    def _videos(self, benchmark: str, named: bool) -> Videos:
        entry = self.plan.benchmarks[benchmark]
        fetch = self.fetch_segments(benchmark) if entry.fetch else None
        return self._input(Videos, entry.videos, None, 0, named, maker=fetch)
