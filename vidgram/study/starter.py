"""A first config for a user's own folder, sized for a laptop, and the reasons for it."""

import hashlib
import json
import math
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from vidgram.base.cores import usable_cores
from vidgram.base.errors import InputError
from vidgram.base.files import CONFIG
from vidgram.base.settings import NAME
from vidgram.punctuators.choice import require_punctuator
from vidgram.recipes.settings import DEFAULT_RECIPE
from vidgram.study.layers import load_config
from vidgram.study.survey import Survey

TRANSCRIBER = "openai/whisper-small"

_WORDS_TO_SEE = 300_000
"""On a small corpus the paper's models get more epochs, up to ten, until they have seen about so many words."""
_WORDS_A_VIDEO = 500
"""A guess for a video that is yet to be transcribed."""
_TEXTS_A_SHARD = 500
_MAX_SHARDS = 8


@dataclass(frozen=True)
class Starter:
    """The choices that are None follow from the survey."""

    source: Path
    found: Survey
    language: str
    trees: Path | None = None
    transcriber: str | None = None
    punctuator: str | None = None
    unpunctuated: str | None = None

    def __post_init__(self) -> None:
        if not self.count("all"):
            drops = "".join(f"\n  {line}" for line in self.found.report.drop_lines())
            raise InputError(
                f"{self.source} has no text or speech to learn from in the language '{self.language}'. "
                f"--language chooses another.{drops}"
            )
        words = self.found.words
        if words["unpunctuated"] and self.splitting == "restore" and not self.punctuator:
            require_punctuator(self.language, self.words("all") - words["unpunctuated"], f"Text in {self.source}")

    @property
    def to_transcribe(self) -> int:
        return 0 if self.transcriber == "none" else self.found.unheard

    def count(self, kind: str) -> int:
        """The texts that are `filmed`, or `all`, once Whisper has added its own."""
        heard = self.to_transcribe and self.found.unheard_videos if kind == "filmed" else self.to_transcribe
        return self.found.texts[kind] + heard

    def words(self, kind: str) -> int:
        return self.found.words[kind] + self.to_transcribe * _WORDS_A_VIDEO

    @property
    def splitting(self) -> str:
        """The harvest's `unpunctuated`."""
        return self.unpunctuated or "restore"

    @property
    def corpora(self) -> list[str]:
        """Video is compared with its controls on the filmed text. The last corpus has all the text."""
        filmed, every = self.count("filmed"), self.count("all")
        return [*(["videos"] if filmed else []), *(["text"] if every > filmed else [])]

    @property
    def video_epochs(self) -> int:
        return min(10, math.ceil(_WORDS_TO_SEE / self.words("filmed")))

    @property
    def threads(self) -> int:
        """Encoders gain from threads. Text alone gains more from jobs side by side."""
        is_heavy = "videos" in self.corpora or self.to_transcribe
        return min(4, usable_cores() if is_heavy else max(1, usable_cores() // 4))

    @property
    def slots(self) -> int:
        return usable_cores() // self.threads

    @property
    def shards(self) -> int:
        """Few, since each lists every file; and as many as run at once, or a multiple, so that no core waits."""
        wanted = math.ceil(self.count("all") / _TEXTS_A_SHARD)
        return 1 if wanted == 1 else min(_MAX_SHARDS, self.slots * math.ceil(wanted / self.slots))

    @property
    def harvest_rule(self) -> str:
        return "harvest" + (
            "_with_transcriber" if self.to_transcribe else "_with_punctuator" if self.punctuator else ""
        )

    @property
    def study(self) -> str:
        """A name for folders. Where it is not simply the source's own, a digest keeps it apart from others."""
        path = self.source.resolve()
        own = path.name if path.is_dir() else path.stem
        if _serves_other_text(own.lower(), path):
            own = f"{path.parent.name} {own}"
        if re.fullmatch(NAME, own) and own.lower() != "example":
            return own.lower()
        letters = unicodedata.normalize("NFKD", own).encode("ascii", "ignore").decode()
        name = re.sub(r"[^a-z0-9]+", "-", letters.lower()).strip("-") or "study"
        return f"{name}-{hashlib.sha256(os.fsencode(own)).hexdigest()[:6]}"

    def config(self, expected: Mapping[str, int]) -> str:
        """`expected` gives the seconds of a job of each rule."""
        templates = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
        # JSON's strings are YAML's too.
        templates.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
        template = templates.from_string(Path(__file__).with_suffix(".yaml.jinja").read_text(encoding="utf-8"))
        return template.render(
            it=self,
            expected=json.dumps(expected).replace('"', ""),
            recipe=DEFAULT_RECIPE,
            punctuator=self.punctuator,
            transcriber=self.to_transcribe and (self.transcriber or TRANSCRIBER),
        )

    def findings(self) -> list[str]:
        found, texts = self.found, self.found.texts
        lines = [
            f"Videos: {found.videos:,}. Texts in '{self.language}': {texts['all']:,} ({found.words['all']:,} words). "
            f"Videos with timed text: {texts['filmed']:,}."
        ]
        if embedded := found.report.kept["embedded_videos"]:
            lines.append(f"Videos whose subtitles are an embedded track: {embedded:,}.")
        if self.to_transcribe:
            model = self.transcriber or TRANSCRIBER
            lines.append(
                f"Without subtitles: {found.unheard:,}, which {model} will transcribe (or --transcriber none)."
            )
        if texts["unpunctuated"]:
            own = "vidgram's own punctuator" if self.language == "en" else "a punctuator learnt from the other texts"
            fate = {
                "restore": f"which {self.punctuator or own} will split into sentences. "
                "If each line is a sentence already, add --unpunctuated cues",
                "cues": "in which each cue or line will be a sentence",
                "drop": "which will be left out",
            }
            lines.append(f"Texts without punctuation: {texts['unpunctuated']:,}, {fate[self.splitting]}.")
        lines += found.report.drop_lines(but=("no_subtitles",) if self.to_transcribe else ())
        if self.trees:
            lines.append(f"Reference trees: {self.trees}.")
        else:
            lines.append("No reference trees, so there will be no F1 table. --trees names some.")
        video = ", and on the videos with timed text also with their pictures" if "videos" in self.corpora else ""
        return [*lines, f"To train: the recipe {DEFAULT_RECIPE} on all the text{video}."]


def _serves_other_text(study: str, source: Path) -> bool:
    """Whether the config that is to be replaced has results under this name, from a source that is still there."""
    if not (Path(CONFIG).is_file() and Path("results", study).is_dir()):
        return False
    try:
        config = load_config({}, [CONFIG])
    except InputError:
        return False
    sources = [Path(config.data, name).resolve() for corpus in config.corpora.values() for name in corpus.text]
    return config.study == study and source not in sources and any(map(Path.exists, sources))
