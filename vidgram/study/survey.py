"""A look at a folder or sheet before any model is run: what text it has, and for which videos."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from vidgram.subtitles.names import VIDEO_SUFFIXES
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.speech import read_speech
from vidgram.text.boundaries import marked_ends, needs_marks
from vidgram.video.catalogue import video_files


@dataclass
class Survey:
    videos: int
    """Video files."""
    report: HarvestReport = field(default_factory=HarvestReport)
    texts: Counter[str] = field(default_factory=Counter)
    """How many there are in `all`, and how many are `filmed` (timed, with a video) or `unpunctuated`."""
    words: Counter[str] = field(default_factory=Counter)
    """In `all` texts, and in the `filmed` and the `unpunctuated` ones."""

    @property
    def unheard(self) -> int:
        """Files with sound and no text."""
        return self.report.dropped["videos"]["no_subtitles"]

    @property
    def unheard_videos(self) -> int:
        """Those of them that have a picture, judged by the first few."""
        places = self.report.places.get("videos.no_subtitles", [])
        filmed = sum(Path(place).suffix.lower() in VIDEO_SUFFIXES for place in places)
        return filmed and self.unheard * filmed // len(places)

    @property
    def ties(self) -> int:
        return self.report.dropped["files"]["equally_good_track"]


def survey(source: Path, language: str) -> Survey:
    """Read the text as the harvest will. Videos are not decoded."""
    videos = Counter(video for video, _ in video_files(source))
    found = Survey(videos.total())
    settings = HarvestSettings(language=language, duplicates="first")
    for speech in tqdm(read_speech([source], settings, found.report), "Reading", unit=" texts", disable=None):
        kinds = ["all", *(["filmed"] if speech.times is not None and videos[speech.video] == 1 else [])]
        if needs_marks(marked_ends(speech.words, language), settings.words_per_mark):
            kinds.append("unpunctuated")
        found.texts.update(kinds)
        found.words.update(dict.fromkeys(kinds, len(speech.words)))
    # Music and the echoes of scrolling captions are no news.
    found.report.dropped["cues"].clear()
    return found
