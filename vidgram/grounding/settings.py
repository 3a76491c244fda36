"""What a grounding study trains and scores."""

from vidgram.settings import Settings


class GroundingSettings(Settings):
    pass
