"""The schema of the config. Mappings define things by name, and lists choose what runs."""

from collections.abc import Collection, Iterable
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from vidgram.base.plugins import require_kind
from vidgram.base.settings import Name, Settings, overlay
from vidgram.datasets.brackets import PREFIX, packaged_brackets
from vidgram.evaluation.baselines import BASELINES, CEILING
from vidgram.evaluation.scoring import Convention
from vidgram.example.settings import ExampleSettings
from vidgram.grounding.settings import GroundingSettings
from vidgram.matching.settings import SpanEncoderSettings
from vidgram.media.settings import DecodingSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.page.settings import PageSettings
from vidgram.recipes import retired
from vidgram.report.settings import DifferenceSettings, FigureSettings, TableSettings, TreeFigureSettings
from vidgram.sources.settings import DownloadSettings, SourceSettings
from vidgram.study.corpora import Captions, Corpus, Punctuator
from vidgram.study.fields import Scale, Seeds, Training
from vidgram.study.grids import expand_grids
from vidgram.study.treebanks import Split, Treebank, expand_treebanks
from vidgram.teachers.settings import TEACHERS, TeacherSettings
from vidgram.video.settings import EncoderSettings

Decoder = Literal["viterbi", "minimum-risk"]

SYSTEMS: dict[str, dict[str, Any]] = {
    "c-pcfg": {"label": "C-PCFG"},
    "mmc-pcfg": {"model": "mmc-pcfg", "label": "MMC-PCFG"},
    "ptc-pcfg": {"model": "ptc-pcfg", "label": "PTC-PCFG"},
    "auto": {"label": "Auto", "training": {"recipe": "auto"}},
    "pretrained": {"label": "Pretrained", "training": {"recipe": "pretrained"}},
    "simple-pcfg": {"label": "SimplePCFG", "training": {"recipe": "simple"}},
    "c-pcfg-bonus": {
        "label": "C-PCFG + right-edge bonus",
        "grammar_of": "c-pcfg",
        "decoder": "minimum-risk",
        "right_edge_bonus": 0.5,
    },
    "lc-pcfg": {
        "label": "LC-PCFG",
        "training": {"grammar": {"language_model": "sentence-transformers/all-MiniLM-L6-v2"}},
    },
}
"""Every study has these. Its own entries of the same names are laid over them, and name the video models' encoders."""


class Benchmark(Settings):
    label: str
    references: str
    """Who or what made the trees. Every table and figure prints it."""
    trees: str | tuple[str, ...] | None = None
    """A file or folder of reference trees, or a list of them. Or the package's brackets, as `vidgram:didemo-test`."""
    normalise: bool = False
    """A treebank's traces and punctuation are always left out. This removes capitals too, and marks such as &."""
    captions: Captions | None = None
    """Without `trees`: the sentences that Benepar parses."""
    benepar: str = "weights/benepar_en3.zip"
    """Benepar's model, as released or as a folder."""
    split: Split | None = None

    @model_validator(mode="after")
    def _has_an_origin(self) -> Self:
        if self.split and (self.trees or self.captions or self.normalise):
            raise ValueError("a treebank gives this benchmark its trees, so it takes no trees, captions or normalise")
        if not (self.trees or self.captions or (self.split and self.split.part)):
            raise ValueError("give trees or captions")
        if self.rule == "join_references":
            _require("trees", self.tree_files, packaged_brackets())
            if not self.captions:
                raise ValueError(f"{self.trees} has no words, so give the captions too")
        return self

    @property
    def tree_files(self) -> tuple[str, ...]:
        """What `trees` names, whether that is one thing or a list."""
        return (self.trees,) if isinstance(self.trees, str) else self.trees or ()

    @property
    def rule(self) -> str:
        """The name of the rule that makes the benchmark's reference trees."""
        if self.split:
            return "hold_out_references"
        if not self.trees:
            return "parse_references"
        return "join_references" if str(self.trees).startswith(PREFIX) else "copy_references"


class GridPoint(Settings):
    grid: str
    """The name of the system that has the grid."""
    values: dict[str, JsonValue]


class System(Settings):
    model: Literal["c-pcfg", "mmc-pcfg", "ptc-pcfg"] = "c-pcfg"
    label: str
    encoders: tuple[Name, ...] = ()
    """The video encoders whose features the system reads. By default they are the corpus's experts."""
    span_encoder: Name | None = None
    video_head: Literal["linear", "transformer"] | None = None
    """By default `transformer` for MMC-PCFG and `linear` for PTC-PCFG."""
    similarity: Literal["dot", "cosine", "gated"] | None = None
    """By default `gated` for MMC-PCFG and `dot` for PTC-PCFG."""
    projection: str = "random"
    """How a linear video head starts: `random`, `identity`, or the `fc` of a MIL-NCE checkpoint."""
    training: Training
    grammar_of: Name | None = None
    """Parse with that system's grammars, and train none."""
    teacher: TeacherSettings | None = None
    """Score this teacher's own trees, and train no grammar. `training` only chooses the sentences that it reads."""
    decoder: Decoder | None = None
    """How a sentence's tree is chosen. By default it is the study's decoder."""
    right_edge_bonus: float = 0.0
    """For `minimum-risk`: added to the marginal of each span that ends a sentence; if negative, that begins one."""
    grid: dict[str, list[JsonValue]] | None = None
    """Values for keys of the system or of its training. A system for each combination takes this one's place."""
    point: GridPoint | None = None
    """Not for the user to write: where in a grid this system comes from."""
    trees: dict[Name, str] = Field(default_factory=dict)
    """For each benchmark, the file of another tool's trees. Nothing is trained."""
    origin: str = ""
    """What made those trees. Every table and figure prints it."""

    @model_validator(mode="after")
    def _has_the_parts_of_its_model(self) -> Self:
        if self.trees or self.origin:
            if not (self.trees and self.origin.strip()):
                raise ValueError("another tool's system needs trees, a file for each benchmark, and their origin")
            if given := self.model_fields_set - {"label", "trees", "origin"}:
                raise ValueError(f"a system with trees trains nothing, and takes no {min(given)}")
        if self.grammar_of:
            if given := self.model_fields_set - {"label", "grammar_of", "decoder", "right_edge_bonus", "point"}:
                raise ValueError(f"a system with grammar_of trains nothing, and takes no {min(given)}")
            return self
        if self.teacher:
            if not self.teacher.kind:
                raise ValueError("teacher needs a kind, such as panel or module:Class")
            require_kind(self.teacher.kind, TEACHERS)
            if given := self.model_fields_set - {"label", "teacher", "training", "point"}:
                raise ValueError(f"a teacher that is scored by itself reads only text, and takes no {min(given)}")
        has_readers = self.training.get("teachers") or self.training.get("objectives")
        if self.model == "c-pcfg" and (self.span_encoder or (self.encoders and not has_readers)):
            raise ValueError("c-pcfg reads text alone, and takes no encoders but for its own teachers or objectives")
        return self


class Experiment(Settings):
    """One run for each system, scale and seed."""

    systems: tuple[Name, ...] = Field(min_length=1)
    corpus: Name | None = None
    """The corpus to train on. Only baselines and other tools' trees need none."""
    scales: tuple[Scale, ...] = Field(("all",), min_length=1)
    seeds: Seeds | None = None
    """The seeds to run. By default they are the study's."""
    benchmarks: tuple[Name, ...] = ()


class Config(Settings):
    study: Name
    """Names the study's folders under results/, work/ and logs/."""
    data: str
    """The folder that the config's files are relative to."""
    seeds: Seeds = (1110, 1117)
    threads: PositiveInt = 1
    """For each job that trains, parses, punctuates or extracts features."""
    teacher_threads: PositiveInt | None = None
    """For each teacher's job, if that is to have another number."""
    compute: ComputeSettings = ComputeSettings()
    training: Training
    decoder: Decoder | None = None
    """The decoder of every system that names none. By default each recipe has its own."""
    convention: Convention = "ptc-pcfg"
    video: DecodingSettings = DecodingSettings()
    example: ExampleSettings = ExampleSettings()
    mirror: str | None = None
    """The address of a copy of the data folder, to download from in place of each source's own."""
    sources: dict[Name, SourceSettings] = Field(default_factory=dict)
    """Changes to the registry of sources."""
    download: DownloadSettings = DownloadSettings()
    redraw: bool = False
    """Make tables and figures from the study's runs.csv alone."""
    finished_only: bool = False
    """Make tables and figures from the runs that have finished, and start no others."""
    allow_missing: bool = False
    """Go on although files that finished work was made from are absent."""
    expected_seconds: dict[str, PositiveFloat] = Field(default_factory=dict)
    """For a job of each rule, as `vidgram init` measured. It only serves `vidgram run` to say how much time is left."""

    punctuators: dict[Name, Punctuator] = Field(default_factory=dict)
    treebanks: dict[Name, Treebank] = Field(default_factory=dict)
    corpora: dict[Name, Corpus] = Field(default_factory=dict)
    benchmarks: dict[Name, Benchmark] = Field(default_factory=dict)
    encoders: dict[Name, EncoderSettings] = Field(default_factory=dict)
    span_encoders: dict[Name, SpanEncoderSettings] = Field(default_factory=dict)
    systems: dict[Name, System] = Field(default_factory=dict)

    experiments: tuple[Experiment, ...] = ()
    also_harvest: tuple[Name, ...] = ()
    """Corpora to harvest although no experiment trains on them."""
    tables: tuple[TableSettings, ...] = ()
    figures: tuple[FigureSettings, ...] = ()
    tree_figures: tuple[TreeFigureSettings, ...] = ()
    differences: tuple[DifferenceSettings, ...] = ()
    """The rows of the table `differences`."""
    comparison: Name | None = None
    """Compare with the paper's numbers and claims, with this corpus in the place of HowTo100M."""
    page: PageSettings = PageSettings()
    grounding: GroundingSettings = GroundingSettings(model={}, training={})

    @model_validator(mode="before")
    @classmethod
    def _list_everything(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = expand_treebanks(given)
        # A finished study may list a retired system without defining it.
        former = {name: entry for name, entry in retired.SYSTEMS.items() if repr(name) in repr(given)}
        return expand_grids(overlay({"systems": SYSTEMS | former}, given))

    @model_validator(mode="after")
    def _names_are_defined(self) -> Self:
        systems = [*self.systems, *self.baselines]
        _require("also_harvest", self.also_harvest, self.corpora)
        for name, corpus in self.corpora.items():
            _require(f"corpora.{name}.punctuator", [corpus.punctuator], self.punctuators)
        for key, entries in ("corpora", self.corpora), ("benchmarks", self.benchmarks):
            for name, entry in entries.items():
                _require(f"{key}.{name}.split", [entry.split.treebank] if entry.split else [], self.treebanks)
        trained = [
            name for name, entry in self.systems.items() if not (entry.grammar_of or entry.trees or entry.teacher)
        ]
        for name, system in self.systems.items():
            if name in BASELINES:
                raise ValueError(f"systems.{name} has the name of a baseline")
            _require(f"systems.{name}.span_encoder", [system.span_encoder], self.span_encoders)
            _require(f"systems.{name}.trees", system.trees, self.benchmarks)
            _require(f"systems.{name}.grammar_of", [system.grammar_of], trained)
        for index, experiment in enumerate(self.experiments):
            key = f"experiments.{index}"
            _require(f"{key}.systems", experiment.systems, systems)
            _require(f"{key}.corpus", [experiment.corpus], self.corpora)
            _require(f"{key}.benchmarks", experiment.benchmarks, self.benchmarks)
            for name in set(experiment.systems) & set(self.systems):
                if files := self.systems[name].trees:
                    if lacking := [benchmark for benchmark in experiment.benchmarks if benchmark not in files]:
                        raise ValueError(f"{key} scores {name} on {lacking[0]}, but systems.{name}.trees lacks it")
                    continue
                if experiment.corpus is None:
                    raise ValueError(f"{key} needs a corpus to train {name} on")
                self._require_features(self.systems[name].grammar_of or name, experiment.corpus)
        _require("page.systems", self.page.systems, systems)
        _require("comparison", [self.comparison], self.corpora)
        for output in (*self.tables, *self.figures):
            for block in output.blocks() if output.paper != "only" else ():
                _require(output.name, block.systems, systems)
                _require(output.name, filter(None, block.corpora), self.corpora)
        for figure in self.figures:
            if figure.paper != "only":
                _require(f"{figure.name}.benchmark", [figure.benchmark], self.benchmarks)
        names = [output.name for output in (*self.tables, *self.figures)] + [tree.name for tree in self.tree_figures]
        names += ["differences"] if self.differences else []
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two tables or figures are named {repeated[0]}")
        return self

    @property
    def baselines(self) -> list[str]:
        """The first release had no ceiling, so a system of that name stays the user's."""
        return [name for name in (*BASELINES, CEILING) if name not in self.systems]

    @property
    def named_scales(self) -> set[str]:
        """The scales that a table, a figure or a difference selects by name."""
        blocks = [block for output in (*self.tables, *self.figures) for block in output.blocks()]
        entrants = [panel for figure in self.tree_figures for panel in figure.panels]
        entrants += [side for pair in self.differences for side in (pair.of, pair.less)]
        selected = {scale for block in blocks for scale in block.scales}
        return selected | {entrant.scale for entrant in entrants if entrant.corpus}

    def experts(self, system: str, corpus: str) -> tuple[str, ...]:
        """The encoders or supplied features that a system reads when it trains on a corpus."""
        entry = self.systems[system]
        return (entry.encoders or self.corpora[corpus].experts) if entry.span_encoder else entry.encoders

    def _require_features(self, system: str, name: str) -> None:
        corpus, experts = self.corpora[name], self.experts(system, name)
        if self.systems[system].model != "c-pcfg" and not self.systems[system].span_encoder:
            raise ValueError(f"systems.{system} needs a span_encoder and encoders: see docs/features.md")
        if self.systems[system].span_encoder and not experts:
            raise ValueError(f"systems.{system} names no encoders, and corpora.{name} no experts")
        _require(f"systems.{system}.encoders", experts, [*self.encoders, *corpus.supplied])
        if not corpus.videos and (extracted := sorted(set(experts) - set(corpus.supplied))):
            raise ValueError(f"{system} needs {extracted[0]} features, and corpora.{name} has no videos")


def _require(key: str, names: Iterable[str | None], defined: Collection[str]) -> None:
    for name in names:
        if name is not None and name not in defined:
            raise ValueError(f"{key}: {name!r} is not defined; there are {', '.join(defined) or 'none'}")
