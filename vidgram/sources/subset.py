"""MSR-VTT's annotations, narrowed to the videos of a list."""

import csv
import json
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, parse_json, read_lines


def keep_videos(annotations: Path, table: Path, output: Path) -> None:
    """`table` is a CSV file with a column `video_id`."""
    content = parse_json(annotations.read_bytes(), "the annotation file")
    try:
        wanted = {row["video_id"] for row in csv.DictReader(read_lines(table))}
        for key in ("videos", "sentences"):
            content[key] = [item for item in content[key] if item["video_id"] in wanted]
    except (KeyError, TypeError, csv.Error) as error:
        raise InputError(f"the annotations or the list of videos do not have MSR-VTT's layout ({error!r})") from error
    if not wanted or len(content["videos"]) != len(wanted):
        raise InputError(f"the annotations have {len(content['videos'])} of the {len(wanted)} listed videos")
    with atomic(output) as draft:
        draft.write_text(json.dumps(content))
