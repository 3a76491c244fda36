"""From subtitles, transcripts and captions to sentences."""
