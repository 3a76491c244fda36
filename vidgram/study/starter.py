"""A first config for a user's own folder, sized for a laptop, and the reasons for it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import jinja2

from vidgram.base.cores import usable_cores
from vidgram.base.errors import InputError
from vidgram.base.logs import describe_time
from vidgram.punctuators.choice import require_punctuator
from vidgram.recipes.settings import DEFAULT_RECIPE, TrainingSettings
from vidgram.study.naming import plain_name, study_name
from vidgram.study.survey import Survey

TRANSCRIBER = "openai/whisper-small"

_WORDS_TO_SEE = 300_000
"""On a small corpus the paper's models get more epochs, up to ten, until they have seen about so many words."""
_WORDS_A_SECOND = 2.5
"""The pace of speech, for sound that is yet to be transcribed."""
WORDS_A_SENTENCE = 13
COMPANIONS = 200
"""The sentences of other videos with which the teachers `pictures` and `words` compare each sentence."""
_ENOUGH_FOR_PICTURES = 10 * COMPANIONS
"""Among fewer sentences, clips that look alike give nearly the same companions as random clips."""
_ENOUGH_VIDEOS = 20
_TEXTS_A_SHARD = 500
_MAX_SHARDS = 8


@dataclass(frozen=True)
class Starter:
    """The choices that are None follow from the survey."""

    source: Path
    found: Survey
    language: str
    trees: Sequence[Path] = ()
    """The files or folders of reference trees."""
    transcriber: str | None = None
    punctuator: str | None = None
    unpunctuated: str | None = None
    recipe: str = DEFAULT_RECIPE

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
        return 0 if self.transcriber == "none" else self.found.unheard["all"]

    def count(self, kind: str) -> int:
        """The texts that are `filmed`, or `all`, once Whisper has added its own."""
        return self.found.texts[kind] + (self.found.unheard[kind] if self.to_transcribe else 0)

    def seconds_to_transcribe(self, kind: str) -> float:
        return self.found.unheard_seconds[kind] if self.to_transcribe else 0.0

    def words(self, kind: str) -> int:
        return self.found.words[kind] + math.ceil(_WORDS_A_SECOND * self.seconds_to_transcribe(kind))

    def sentences(self, kind: str) -> int:
        """An estimate, since the text is yet to be split."""
        return max(1, round(self.words(kind) / WORDS_A_SENTENCE))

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
        return min(10, math.ceil(_WORDS_TO_SEE / max(1, self.words("filmed"))))

    @property
    def threads(self) -> int:
        """Encoders gain from threads. Text alone gains more from jobs side by side."""
        is_heavy = "videos" in self.corpora or self.to_transcribe
        return min(4, usable_cores() if is_heavy else max(1, usable_cores() // 4))

    @property
    def teacher_threads(self) -> int:
        """A first study has one panel, whose grammars learn side by side."""
        return min(8, usable_cores())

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

    @cached_property
    def study(self) -> str:
        return study_name(self.source, self.language)

    def config(self, expected: Mapping[str, int]) -> str:
        """`expected` gives the seconds of a job of each rule."""
        templates = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
        # JSON's strings are YAML's too.
        templates.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
        template = templates.from_string(Path(__file__).with_suffix(".yaml.jinja").read_text(encoding="utf-8"))
        return template.render(
            it=self,
            expected=json.dumps(expected).replace('"', ""),
            recipe=self.recipe,
            companions=COMPANIONS,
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
            amount = f"{self.to_transcribe:,} ({describe_time(self.seconds_to_transcribe('all'))} of sound)"
            lines.append(f"Without subtitles: {amount}, which {model} will transcribe (or --transcriber none).")
        if texts["unpunctuated"]:
            own = "vidgram's own punctuator" if self.language == "en" else "a punctuator learnt from the other texts"
            fate = {
                "restore": f"which {self.punctuator or own} will split into sentences. "
                "If each line is a sentence already, add --unpunctuated cues",
                "cues": "in which each cue or line will be a sentence",
                "drop": "which will be left out",
            }
            lines.append(f"Texts without punctuation: {texts['unpunctuated']:,}, {fate[self.splitting]}.")
        lines += found.report.speaker_lines()
        lines += found.report.drop_lines(but=("no_subtitles",) if self.to_transcribe else ())
        if self.trees:
            lines.append(f"Reference trees: {', '.join(map(str, self.trees))}.")
        else:
            lines.append("No reference trees, so there will be no F1 table. --trees names some.")
        if self.study != plain_name(self.source):
            lines.append(f"results/{plain_name(self.source)} is of other text, and stays. This study is {self.study}.")
        return [*lines, *self._training_lines()]

    def _training_lines(self) -> list[str]:
        recipe = TrainingSettings.check({"recipe": self.recipe})
        lines = [f"To train: the recipe {self.recipe}, on every sentence of up to {recipe.max_words} words."]
        if recipe.probe:
            lines.append(f"It downloads the encoder {recipe.probe.encoder_for(self.language)} from Hugging Face.")
        if "videos" not in self.corpora:
            return lines
        lines.append("The videos with timed text also train it with their pictures, beside two controls.")
        if self.sentences("filmed") < _ENOUGH_FOR_PICTURES or self.count("filmed") < _ENOUGH_VIDEOS:
            lines.append(
                f"That is too little to tell what the pictures add: about {self.sentences('filmed'):,} sentences "
                f"from {self.count('filmed'):,} videos, where it takes {_ENOUGH_FOR_PICTURES:,} from {_ENOUGH_VIDEOS}."
            )
        return lines
