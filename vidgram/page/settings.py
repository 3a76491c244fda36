"""What the page of a study shows."""

from vidgram.settings import Settings


class PageSettings(Settings):
    pass
