"""ffmpeg, archives and pickles."""
