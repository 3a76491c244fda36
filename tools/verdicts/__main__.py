"""Write the verdicts on the papers' claims into docs/paper.md and README.md, from the tables in results/."""

import argparse
from pathlib import Path

from tools.verdicts.page import current_pages
from vidgram.base.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.verdicts", description=__doc__)
    parser.parse_args()
    try:
        for path, text in current_pages(Path(__file__).parents[2]).items():
            path.write_text(text, encoding="utf-8")
    except InputError as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
