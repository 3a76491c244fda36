"""From the config's `grounding` to its runs, and to what each of them needs."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from vidgram.base.errors import InputError
from vidgram.base.settings import Settings, overlay
from vidgram.grounding.settings import (
    FLICKR,
    OBJECTS,
    RETRIEVAL,
    AttentionSettings,
    ClipSystem,
    FlickrSettings,
    GroundingTable,
    ModelSettings,
    OptimiserSettings,
    PhraseTraining,
    Picture,
)
from vidgram.study.plan import Run, Study
from vidgram.video.settings import KINDS

Group = TypeVar("Group", bound=Settings)

_PHRASE_SIZE = {"size": 384}


class GroundingPlan:
    """Checks every name in `grounding` against the rest of the study, so that a dry run finds a wrong one."""

    def __init__(self, study: Study) -> None:
        self.study, self.settings = study, study.config.grounding
        self.systems, self.benchmarks = self.settings.systems, self.settings.benchmarks
        self.tables = {table.name: table for table in self.settings.tables}
        self.pictures = {picture.name: picture for picture in self.settings.pictures}
        self.phrase_systems = self.settings.flickr30k.systems if self.settings.flickr30k else {}
        names = [*study.tables, *study.figures, *study.tree_figures]
        names += [table.name for table in self.settings.tables] + [picture.name for picture in self.settings.pictures]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Bad settings. Two tables, figures or pictures are named {repeated[0]}.")
        if reserved := sorted({RETRIEVAL, FLICKR} & set(self.benchmarks)):
            raise InputError(f"Bad settings. grounding.benchmarks: the name {reserved[0]} is taken.")
        for name in self.systems:
            self._check_system(name)
        for name in self.phrase_systems:
            if "full" in self.phrase_run(name)["model"]["layers"]:
                raise InputError(f"Bad settings. grounding.{FLICKR}.systems.{name} needs a cross-attention to score.")
        for table in self.tables.values():
            self._check_table(table)
        for picture in self.pictures.values():
            self._check_picture(picture)

    @property
    def flickr(self) -> FlickrSettings:
        if self.settings.flickr30k is None:
            raise InputError(f"Bad settings. grounding.{FLICKR} is not set.")
        return self.settings.flickr30k

    def run(self, name: str) -> dict[str, Any]:
        """A `ClipRun`. Labels are left out, so that renaming trains nothing again."""
        system, key = self.systems[name], f"systems.{name}"
        text = self.settings.text_encoders[system.text_encoder]
        files = {field: self.study.path(file) for field, file in self.study.text_files(text).items()}
        # The paper's optimiser suits the scale of MIL-NCE's features. Other pretrained ones would swamp the score.
        scale = {"normalise": self.study.config.encoders[system.encoder].kind == "image-grid"}
        return {
            "model": _merged(ModelSettings, f"{key}.model", scale, self.settings.model, system.model),
            "training": _merged(OptimiserSettings, f"{key}.training", self.settings.training, system.training),
            "encoder": self.study.encoder(system.encoder),
            "text_encoder": text.identity() | {"label": ""} | files,
            "language": self.study.config.corpora[system.corpus].harvest.language,
            "held_out": system.held_out,
            "shuffled": system.shuffled,
        }

    def features(self, name: str) -> tuple[str, str]:
        """A clip system's corpus and encoder."""
        return self.systems[name].corpus, self.systems[name].encoder

    def weights(self, name: str) -> list[str]:
        """What a clip system's encoders read in the data folder."""
        system = self.systems[name]
        text = self.study.text_files(self.settings.text_encoders[system.text_encoder])
        return sorted({*text.values(), *self.study.encoder_files(system.encoder).values()})

    def annotations(self, benchmark: str) -> list[str]:
        entry = self.benchmarks[benchmark]
        return [entry.segments, entry.boxes, entry.captions]

    def phrase_run(self, name: str) -> dict[str, Any]:
        system, key = self.phrase_systems[name], f"{FLICKR}.systems.{name}"
        return {
            "model": _merged(AttentionSettings, f"{key}.model", _PHRASE_SIZE, self.flickr.model, system.model),
            "training": _merged(PhraseTraining, f"{key}.training", self.flickr.training, system.training),
        }

    def entities(self) -> list[str]:
        return [self.flickr.annotations, self.flickr.train, self.flickr.val, self.flickr.test]

    def is_detected(self, table: str) -> bool:
        """Whether a table is scored against a detector's boxes. A benchmark of the user's may have that name too."""
        return self.tables[table].benchmark == OBJECTS and OBJECTS not in self.benchmarks

    def detected(self, name: str) -> tuple[str, str, str]:
        """What decides the frames in which a system's objects are sought: its corpus, encoder and held-out share."""
        return *self.features(name), repr(self.systems[name].held_out)

    def scores(self, table: str) -> list[str]:
        """The files that a table is made of, under the folder of grounding runs."""
        entry = self.tables[table]
        kind = "phrases" if entry.benchmark == FLICKR else "clips"
        return [
            f"{kind}/{system}/seed-{seed}/scores/{entry.benchmark}.json"
            for system in dict.fromkeys(entry.systems)
            for seed in self.study.config.seeds
        ]

    def layout(self, table: str) -> dict[str, Any]:
        """A `tables.Layout`."""
        entry = self.tables[table]
        if entry.benchmark == FLICKR:
            flickr, systems = self.flickr, {name: self.phrase_systems[name] for name in entry.systems}
            labels = {name: system.label for name, system in systems.items()}
            published = {system.label: list(system.published) for system in systems.values() if system.published}
            notes = [
                f"Data: {flickr.description}.",
                f"Regions: {flickr.regions.label}; words: {flickr.captions.label}.",
            ]
        else:
            labels, published = {name: self.systems[name].label for name in entry.systems}, {}
            notes = list(dict.fromkeys(map(self._origin, entry.systems)))
            if len(notes) > 1:
                notes = [f"{label}. {self._origin(name)}" for name, label in labels.items()]
            if benchmark := self.benchmarks.get(entry.benchmark):
                published = {label: [value] for label, value in benchmark.published.items()}
                notes.append(f"{benchmark.label}: {benchmark.description}.")
            elif self.is_detected(table):
                detection = self.settings.detection
                notes.append(f"Boxes: model-labelled by {detection.detector}, at probability {detection.threshold:g}.")
        given = {"name": entry.name, "caption": entry.caption, "seeds": list(self.study.config.seeds)}
        return given | {"systems": labels, "published": published, "notes": notes}

    def shown(self, picture: str) -> ClipSystem:
        return self.systems[self.pictures[picture].system]

    def shown_run(self, picture: str) -> str:
        """The folder of the run that a picture shows. It has the first seed, since none may be chosen on test data."""
        return f"clips/{self.pictures[picture].system}/seed-{self.study.config.seeds[0]}"

    def shown_videos(self, picture: str) -> str:
        name = self.pictures[picture].benchmark
        return str((self.benchmarks[name] if name else self.study.config.corpora[self.shown(picture).corpus]).videos)

    def grammars(self, picture: str) -> list[Run]:
        """The run that parses a picture's sentences, if one does."""
        grammar, seed = self.pictures[picture].grammar, self.study.config.seeds[0]
        return [Run(grammar, self.shown(picture).corpus, "all", seed)] if grammar else []

    def note(self, picture: str) -> str:
        """What a picture shows, and what made it."""
        entry = self.pictures[picture]
        shown = self.benchmarks[entry.benchmark].description if entry.benchmark else "held-out videos"
        note = f"{self.systems[entry.system].label} on {shown}. {self._origin(entry.system)}"
        if entry.grammar:
            note += f" Constituents by {self.study.config.systems[entry.grammar].label}, induced from the same corpus."
            if trees := self.study.chosen_on(entry.grammar, self.shown(picture).corpus):
                note += f" That grammar was chosen by F1 on {trees}, so it is not unsupervised."
        return note

    def trained(self, target: str) -> tuple[str, ...]:
        """The clip systems that a table or picture shows."""
        if target in self.pictures:
            return (self.pictures[target].system,)
        return () if self.tables[target].benchmark == FLICKR else self.tables[target].systems

    def _origin(self, name: str) -> str:
        system, config = self.systems[name], self.study.config
        video, words = config.encoders[system.encoder].label, self.settings.text_encoders[system.text_encoder].label
        less = f", less {system.held_out:.0%} of its videos" if system.held_out else ""
        return f"Trained on {config.corpora[system.corpus].description}{less}. Regions: {video}; words: {words}."

    def _check_system(self, name: str) -> None:
        system, config, key = self.systems[name], self.study.config, f"systems.{name}"
        filmed = [name for name, corpus in config.corpora.items() if corpus.videos]
        grids = [
            name for name, entry in config.encoders.items() if entry.kind not in KINDS or KINDS[entry.kind].is_grid
        ]
        _require(f"{key}.corpus", [system.corpus], filmed, "corpora with videos")
        grids = [name for name in grids if name not in config.corpora[system.corpus].supplied]
        _require(f"{key}.encoder", [system.encoder], grids, "encoders with a grid")
        _require(f"{key}.text_encoder", [system.text_encoder], self.settings.text_encoders, "text encoders")
        run = self.run(name)
        if run["model"]["tune_text"] and self.settings.text_encoders[system.text_encoder].declared.is_frozen:
            raise InputError(f"Bad settings. grounding.{key}: tune_text needs a text encoder of the kind mil-nce.")

    def _check_table(self, table: GroundingTable) -> None:
        key = f"tables.{table.name}"
        _require(f"{key}.benchmark", [table.benchmark], [*self.benchmarks, RETRIEVAL, OBJECTS, FLICKR], "benchmarks")
        _require(
            f"{key}.systems",
            table.systems,
            self.flickr.systems if table.benchmark == FLICKR else self.systems,
            "systems",
        )
        if self.is_detected(table.name) and len({self.systems[name].encoder for name in table.systems}) > 1:
            raise InputError(f"Bad settings. grounding.{key}: its systems must share an encoder, and so their frames.")
        if table.benchmark == RETRIEVAL or self.is_detected(table.name):
            self._require_held_out(key, table.systems)
            if len({(self.systems[name].corpus, self.systems[name].held_out) for name in table.systems}) > 1:
                raise InputError(f"Bad settings. grounding.{key}: its systems must hold out the same videos.")

    def _check_picture(self, picture: Picture) -> None:
        key = f"pictures.{picture.name}"
        _require(f"{key}.system", [picture.system], self.systems, "systems")
        _require(f"{key}.benchmark", filter(None, [picture.benchmark]), self.benchmarks, "benchmarks")
        systems = self.study.config.systems
        grammars = [name for name, system in systems.items() if system.model == "c-pcfg" and not system.trees]
        _require(f"{key}.grammar", filter(None, [picture.grammar]), grammars, "systems of the model c-pcfg")
        if not picture.benchmark:
            self._require_held_out(key, [picture.system])

    def _require_held_out(self, key: str, systems: Iterable[str]) -> None:
        for name in (name for name in systems if not self.systems[name].held_out):
            raise InputError(f"Bad settings. grounding.{key} needs held-out videos: set systems.{name}.held_out.")


def _merged(kind: type[Group], key: str, *layers: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return kind.check(overlay(*layers)).identity()
    except InputError as error:
        raise InputError(str(error).replace(". ", f". grounding.{key}: ", 1)) from None


def _require(key: str, names: Iterable[str], defined: Collection[str], what: str) -> None:
    for name in (name for name in names if name not in defined):
        raise InputError(
            f"Bad settings. grounding.{key}: {name!r} is not among the {what}: {', '.join(defined) or 'none'}."
        )
