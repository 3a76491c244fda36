"""A span encoder that keeps a training job alive, without using the processor, until a test lets it go."""

import time
from pathlib import Path

from vidgram.matching.spans import MilNceText


class Dawdling(MilNceText):
    def prepare(self, tokens, layout, counted):
        if Path("dawdle").exists():
            Path("dawdling").touch()
            time.sleep(4)
        return super().prepare(tokens, layout, counted)
