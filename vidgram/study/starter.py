"""A first config for a user's own folder, sized for a laptop, and the reasons for it."""

import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

import jinja2

from vidgram.corpus.survey import Survey
from vidgram.errors import InputError

TRANSCRIBER = "openai/whisper-small"

_WORDS_TO_SEE = 300_000
"""A small corpus gets more epochs, up to ten, until training has seen about so many words."""
_WORDS_A_VIDEO = 500
"""A guess for a video that is yet to be transcribed."""
_TEXTS_A_SHARD = 500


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

    @property
    def to_transcribe(self) -> int:
        return 0 if self.transcriber == "none" else self.found.unheard

    def count(self, kind: str) -> int:
        """The texts that are `filmed`, or `all`, once Whisper has added its own."""
        heard = self.to_transcribe and self.found.unheard_videos if kind == "filmed" else self.to_transcribe
        return self.found.texts[kind] + heard

    @property
    def splitting(self) -> str:
        """The harvest's `unpunctuated`."""
        if self.punctuator:
            return "restore"
        return self.unpunctuated or ("cues" if self.found.texts["unpunctuated"] else "drop")

    @property
    def corpora(self) -> dict[str, int]:
        """The epochs for each. Models are compared on the filmed text, and C-PCFG alone can use the rest."""
        filmed, every = self.count("filmed"), self.count("all")
        kinds = {"videos": "filmed"} if filmed else {}
        kinds |= {"text": "all"} if every > filmed else {}
        words = {name: self.found.words[kind] + self.to_transcribe * _WORDS_A_VIDEO for name, kind in kinds.items()}
        return {name: min(10, math.ceil(_WORDS_TO_SEE / count)) for name, count in words.items()}

    @property
    def study(self) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.source.resolve().stem).strip("-").lower()
        return name if name not in ("", "example") else "own"

    def config(self) -> str:
        templates = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
        # JSON's strings are YAML's too.
        templates.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
        template = templates.from_string(Path(__file__).with_suffix(".yaml.jinja").read_text(encoding="utf-8"))
        return template.render(
            it=self,
            threads=min(4, os.cpu_count() or 1),
            shards=math.ceil(self.count("all") / _TEXTS_A_SHARD),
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
            fate = {
                "restore": f"which {self.punctuator} will split",
                "cues": "in which each cue or line will be a sentence. That cuts automatic captions in mid-sentence, "
                "so for those name a model with --punctuator",
                "drop": "which will be left out",
            }
            lines.append(f"Texts without punctuation: {texts['unpunctuated']:,}, {fate[self.splitting]}.")
        lines += found.report.drop_lines(but=("no_subtitles",) if self.to_transcribe else ())
        if self.trees:
            lines.append(f"Reference trees: {self.trees}.")
        else:
            lines.append("No reference trees, so there will be no F1 table. --trees names some.")
        plans = {"videos": "C-PCFG and PTC-PCFG on the videos with timed text", "text": "C-PCFG on all the text"}
        return [*lines, f"To train: {', and '.join(plans[name] for name in self.corpora)}."]
