"""Say which inputs, weights and programs a study lacks, and the disk it needs."""

import argparse
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import CONFIG
from vidgram.commands import assignments


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    parser.add_argument("--config", dest="set", nargs="+", action="extend", default=[], metavar="KEY=VALUE")


def main(options: argparse.Namespace) -> None:
    from vidgram.base.settings import overlay
    from vidgram.study.doctor import examine
    from vidgram.study.layers import load_study

    files = options.configfile or filter(Path.is_file, [Path(CONFIG)])
    findings = examine(load_study(overlay(*assignments(options)), files))
    for state, subject, detail in findings:
        print(f"{state:9}{subject}" + (f": {detail}" if detail else ""))
    if missing := [finding.subject for finding in findings if finding.state == "MISSING"]:
        raise InputError(f"The study cannot run until this is seen to: {', '.join(missing)}.")
