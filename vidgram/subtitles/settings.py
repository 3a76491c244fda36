"""Settings of the harvest (section 3.1)."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgram.base.settings import Settings


class HarvestSettings(Settings):
    language: str = Field(default="en", pattern="^[a-z]{2,3}$")
    """The language's code. It selects the subtitle track and spaCy's tokenizer."""
    language_filter: bool = True
    """Drop a video whose text is clearly in another language, whatever its file name says."""
    duplicates: Literal["error", "first"] = "error"
    """What to do when a video has two different tracks with the same name and language tag."""
    title_lines: NonNegativeInt = 0
    """Lines to skip at the top of each file of untimed text."""
    sound_descriptions: Literal["drop", "keep"] = "drop"
    """What to do with `[Music]`, `(soft piano)` and speakers' names. The paper keeps them."""
    word_times: Literal["equal", "tags"] = "equal"
    """Split a cue's time equally among its words, as the paper does, or follow the file's word times."""
    overlaps: Literal["clip", "keep"] = "clip"
    """End a cue when the next one starts, or keep the time for which it is shown."""
    max_words_per_second: PositiveFloat = 10.0
    """A video whose median word is faster than this has broken times, and is dropped."""
    words_per_mark: PositiveInt = 100
    """A text is punctuated if it has a sentence mark for every so many words."""
    unpunctuated: Literal["restore", "cues", "drop"] = "restore"
    """Send other text through the punctuator, end a sentence with each of its cues or lines, or drop and count it."""
    sentence_end_labels: tuple[str, ...] = ()
    """The punctuator's labels that end a sentence. If empty, they are recognised by their names."""
    labelled_subword: Literal["first", "last"] = "first"
    """The subword on which the punctuator puts a word's label."""
    repeated_sentences: Literal["keep", "drop"] = "keep"
    """What to do with a sentence that the same video has had before. A recogniser's loops are always cut."""
    min_words: PositiveInt = 2
    """Shorter sentences are dropped."""
    max_words: PositiveInt = 39
    """Longer sentences are dropped."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if self.min_words > self.max_words:
            raise ValueError("min_words is greater than max_words")
        return self
