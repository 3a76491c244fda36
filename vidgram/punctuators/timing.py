"""What the times of captions say about the place after each word."""

from collections.abc import Sequence

import numpy as np

from vidgram.subtitles.speech import Speech

FEATURES = 7
_INSTANT = 0.05
"""Seconds."""
_MIN_CUES = 3


def timing_features(speech: Speech, words: Sequence[str]) -> np.ndarray | None:
    """(words, FEATURES), or None if the text is untimed or has too few cues to tell its usual pace.

    `words` are those of the speech without their marks, which would add to their width.
    Only the times of whole cues are read, and a cue ends when the next starts, so neither `word_times` nor
    `overlaps` matters. Lengths and durations are relative to the video's own, since each tool has its line width.
    """
    if speech.times is None or len(speech.breaks) < _MIN_CUES:
        return None
    stops = np.array(speech.breaks)
    firsts = np.concatenate([[0], stops[:-1]])
    starts, ends = speech.times[firsts, 0], speech.times[stops - 1, 1]
    following = np.append(starts[1:], ends[-1])
    spoken = np.maximum(np.minimum(ends, following) - starts, _INSTANT)
    gaps = np.maximum(following - ends, 0)

    widths = np.array([len(word) + 1 for word in words])
    letters = np.add.reduceat(widths, firsts)
    pace = np.median(spoken / letters)
    full = np.quantile(letters, 0.9)
    # A line that had room for the next word was not broken for its width.
    room = 1 - (letters + np.append(widths[stops[:-1]], 0)) / full
    spare_seconds = spoken - pace * letters

    features = np.zeros((len(widths), FEATURES), dtype=np.float32)
    of_cues = np.stack([np.log(spoken / letters / pace), np.arcsinh(2 * spare_seconds), np.log(letters / full)], 1)
    features[:, :3] = of_cues.repeat(stops - firsts, axis=0)
    features[stops - 1, 3:] = np.stack([np.ones(len(stops)), np.log1p(4 * gaps), 4 * room, room > 0], 1)
    return features.clip(-3, 3)
