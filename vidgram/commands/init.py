"""Look at a folder of videos or text, and write the config that `vidgram run` reads."""

import argparse
from pathlib import Path
from statistics import mean

from vidgram.base.errors import InputError
from vidgram.base.files import CONFIG, atomic
from vidgram.base.logs import describe_time
from vidgram.commands import add_speakers, given


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="or a sheet of videos: .csv, .tsv or .xlsx")
    parser.add_argument("--language", default="en", metavar="CODE", help="default: en")
    parser.add_argument(
        "--recipe", choices=["auto", "pretrained"], default="auto", help="default: auto; pretrained adds a text encoder"
    )
    parser.add_argument("--trees", type=Path, metavar="PATH", help="reference trees; default: any in FOLDER")
    parser.add_argument("--transcriber", metavar="MODEL", help="a Whisper model for videos without subtitles, or none")
    splitting = parser.add_mutually_exclusive_group()
    splitting.add_argument("--punctuator", metavar="MODEL", help="a token classifier, in place of vidgram's own")
    splitting.add_argument(
        "--unpunctuated", choices=["cues", "drop"], help="restore no sentences: cut such text at cues, or drop it"
    )
    add_speakers(parser)
    parser.add_argument("--tier", dest="tiers", action="append", metavar="NAME", help="of speech, in Praat or ELAN")
    parser.add_argument("--force", action="store_true", help=f"replace {CONFIG}")


def main(options: argparse.Namespace) -> None:
    from vidgram.study.starter import Starter
    from vidgram.study.survey import survey
    from vidgram.subtitles.settings import HarvestSettings
    from vidgram.subtitles.sheet import is_sheet

    source = options.folder
    if Path(CONFIG).exists() and not options.force:
        raise InputError(f"{CONFIG} exists here already. Edit it, or replace it with --force.")
    if not (source.is_dir() or is_sheet(source)):
        raise InputError(f"{source} is neither a folder nor a sheet of videos.")
    language = options.language.lower()
    settings = HarvestSettings.check({"language": language, **given(options, "speakers", "without_speakers", "tiers")})
    trees = _references(source, options.trees)
    found = survey(source, settings)
    choices = options.transcriber, options.punctuator, options.unpunctuated, options.recipe
    starter = Starter(source, found, language, trees, *choices)
    from vidgram.commands._durations import in_all, job_seconds

    jobs = job_seconds(starter)
    with atomic(Path(CONFIG)) as partial:
        expected = {rule: round(mean(seconds)) for rule, seconds in jobs.items()}
        partial.write_text(starter.config(expected), encoding="utf-8")
    duration = describe_time(in_all(jobs, starter.slots))
    forecast = f"The run will take about {duration} on this machine, beside any download of a model."
    print(*starter.findings(), forecast, f"Wrote {CONFIG}. Next: vidgram run", sep="\n")


def _references(source: Path, named: Path | None) -> list[Path]:
    """The reference trees that the user named, or else each file of trees in the source's folder.

    The config names those files one by one, so that a file that is saved beside them later does not join them.
    """
    from vidgram.evaluation.references import is_induced, read_references, refuse_parses
    from vidgram.evaluation.trees import read_trees, tree_files

    if named and not sum(1 for _ in read_references(named)):
        raise InputError(f"{named} holds no tree.")
    if named and named.resolve() not in (source.resolve(), Path.cwd()):
        return [named]
    folder = named or source
    files = []
    for file in tree_files(folder) if folder.is_dir() else ():
        trees = list(read_trees(file))
        if any(map(is_induced, trees)):
            print(f"{file} holds a grammar's own trees, and is no reference.")
        elif trees:
            files.append(file)
    refuse_parses(files)
    return files
