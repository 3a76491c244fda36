"""Install FFmpeg, which videos need, without root."""

import argparse
import logging

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", choices=["ffmpeg"], help="nothing is done if it is found already")
    parser.add_argument("--channel", default="conda-forge", help="or the address or folder of a mirror of it")


def main(options: argparse.Namespace) -> None:
    from vidgram.media.installation import install_ffmpeg
    from vidgram.media.programs import PROGRAMS, find

    if not all(map(find, PROGRAMS)):
        log.info("Installing FFmpeg from %s. It takes about 700 MB.", options.channel)
        install_ffmpeg(options.channel)
    print(find("ffmpeg"))
