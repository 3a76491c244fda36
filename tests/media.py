"""Small subtitle and video files."""

import subprocess

GERMAN = "Wir schneiden jetzt die Zwiebel und braten sie dann langsam in der Pfanne an."


def stamp(seconds, point):
    return f"00:{int(seconds // 60):02d}:{seconds % 60:06.3f}".replace(".", point)


def srt(*cues):
    return "".join(f"{n}\n{stamp(a, ',')} --> {stamp(b, ',')}\n{t}\n\n" for n, (a, b, t) in enumerate(cues, 1))


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(f"{stamp(a, '.')} --> {stamp(b, '.')}\n{t}\n\n" for a, b, t in cues)


def film(path, seconds=4, *, sound=None, tracks=(), colour="red"):
    """A tiny video. `sound` is an FFmpeg source, and `tracks` are pairs of a language tag and SubRip text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = ["-f", "lavfi", "-i", f"color={colour}:s=32x32:r=4:d={seconds}"]
    inputs += ["-f", "lavfi", "-i", sound] if sound else []
    options = ["-c:s", "mov_text"] if path.suffix.lower() in (".mp4", ".mov") else []
    for number, (language, text) in enumerate(tracks):
        (file := path.with_name(f".track{number}.srt")).write_text(text)
        inputs += ["-i", file]
        options += [f"-metadata:s:s:{number}", f"language={language}"]
    options += [word for number in range(inputs.count("-i")) for word in ("-map", str(number))]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, *options, f"file:{path}"], check=True)
    return path
