"""Settings of the synthetic example."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from vidgram.base.settings import Settings

FOLDER = "work/synthetic"
"""Where the workflow writes the example. It is fixed, so that no setting can aim the generator at a user's data."""
PREFIX = "synthetic:"
"""In a study with data of its own, a name that starts so lies in that folder."""
BENCHMARKS = ("descriptions", "instructions")
"""The names of the example's held-out benchmarks."""
PARTS = ("README.txt", "subtitles", "transcripts", "videos", *(f"references/{name}.trees" for name in BENCHMARKS))
"""All that the generator writes."""
CORPUS = "shapes"
CROWDS = f"{FOLDER}/crowds"
"""Where the workflow writes the example for grounding."""
CROWD_PARTS = ("README.txt", "captions.json", "segments.pkl", "boxes.pkl", "videos")


class ExampleSettings(Settings):
    world: Literal["phrases", "ambiguous"] = "phrases"
    """`phrases`: a grammar that text alone can teach. `ambiguous`: only the videos tell where the brackets are."""
    seed: NonNegativeInt = 0
    """Decides every sentence and every frame."""
    videos: PositiveInt = 40
    """Videos, each with one subtitle file."""
    sentences_per_video: PositiveInt = 100
    """Sentences in each video, and in each transcript."""
    transcripts: PositiveInt = 40
    """Punctuated transcripts, which have no video."""
    benchmark_sentences: PositiveInt = 300
    """Trees in each benchmark."""
