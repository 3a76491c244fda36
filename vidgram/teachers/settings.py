"""Which teachers vote, and how a grammar is drawn towards their trees."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from vidgram.base.settings import PartSettings, Settings

TEACHERS = {
    "grammars": "vidgram.teachers.grammars:Grammars",
    "counts": "vidgram.teachers.counts:Counts",
    "panel": "vidgram.teachers.panel:Panel",
    "pictures": "vidgram.teachers.companions:Pictures",
    "words": "vidgram.teachers.companions:Words",
    "endings": "vidgram.teachers.priors:Endings",
    "edge": "vidgram.teachers.priors:Edge",
}


class TeacherSettings(PartSettings):
    """Its scores are multiplied by the weight. With 0 it is not asked."""


class FocusSettings(Settings):
    teachers: NonNegativeInt = 0
    """Grammars that train on the whole scale first, and vote as the teacher `grammars`."""
    sentences: PositiveInt = 100_000
    """The leading sentences on which teachers vote, and on which the final grammar trains."""
    strength: PositiveFloat = 3.0
    """Added to a tree's log score for each span that it shares with the vote."""
    soft: bool = False
    """Choose no tree: add `strength` times the teachers' own scores. It suits teachers that judge only some spans."""
    warm_start: bool = True
    """The final grammar starts from the voting grammar under which the text is likeliest."""
    ending_weight: NonNegativeFloat = 0.0
    """Beside grammars, the weight of the teacher `endings`."""
    right_edge_bonus: float = 0.0
    """Beside grammars, the weight of the teacher `edge`. A negative one favours the left edge."""
