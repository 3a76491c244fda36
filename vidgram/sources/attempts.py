"""What has been tried for the videos of an unfinished job, so that the next job gets further."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

Outcome = Literal["fetched", "gone", "restricted", "failed", "throttled"]
"""`throttled`: the site turned the client away, which says nothing of the video."""


class Attempts:
    """A hidden note for each video that did not come. Jobs that share the folder never write the same file."""

    def __init__(self, folder: Path, videos: Iterable[str]) -> None:
        self._notes = {video: folder / f".{video}.tried" for video in sorted(videos)}
        tried = sorted((note.stat().st_mtime_ns, video) for video, note in self._notes.items() if note.exists())
        self.earlier = {video: self._notes[video].read_text() for _, video in tried}
        """The outcomes in earlier jobs, from the oldest on."""
        self.settled = {video: outcome for video, outcome in self.earlier.items() if outcome in ("gone", "restricted")}

    def queue(self) -> list[str]:
        """The videos to ask for: those never tried, and then those that have waited longest."""
        untried = [video for video in self._notes if video not in self.earlier]
        return untried + [video for video in self.earlier if video not in self.settled]

    def record(self, video: str, outcome: Outcome) -> None:
        if outcome == "fetched":
            self._notes[video].unlink(missing_ok=True)
        else:
            self._notes[video].write_text(outcome)

    def forget(self) -> None:
        for note in self._notes.values():
            note.unlink(missing_ok=True)
