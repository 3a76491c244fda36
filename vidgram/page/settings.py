"""What the page of a study shows."""

from pydantic import NonNegativeInt, PositiveInt

from vidgram.base.settings import Settings


class PageSettings(Settings):
    systems: tuple[str, ...] = ()
    """Those whose curves, symbols and trees are shown. Empty for all."""
    grammars: PositiveInt = 8
    """The most grammars whose curves, symbols and trees are shown."""
    sentences: PositiveInt = 1500
    """The sentences of its corpus that each of them parses, to count its symbols."""
    trees: NonNegativeInt = 100
    """The sentences of each corpus and benchmark whose trees are shown."""
    clips: NonNegativeInt = 6
    """The sentences of each corpus that are shown beside their frames."""
