"""What the records of saved grammars say about reference trees that had a part in them."""

from collections.abc import Iterable
from pathlib import Path

from vidgram.base.files import current
from vidgram.base.run_files import RUN
from vidgram.recipes.records import read_run

INHERITED = "start_chosen_on"
"""In a run's record: `chosen_on` of the grammar that it started from, whose folder may since have gone."""


def chosen_on(grammar: Path) -> list[str]:
    """The names of the trees by which it was chosen, and those that it started from, as far as records show."""
    names, seen = [], set()
    while grammar.resolve() not in seen and current(grammar, RUN).exists():
        seen.add(grammar.resolve())
        run = read_run(grammar / RUN)
        settings = run["settings"]
        development = settings.get("development", {})
        if development.get("choose") == "f1":
            names.append(Path(development["trees"]).name)
        names += run.get(INHERITED, ())
        grammar = Path(settings.get("start_from") or grammar)
    return list(dict.fromkeys(names))


def describe_inherited(names: Iterable[str]) -> list[str]:
    return [f"{trees} (for the grammar that it started from)" for trees in names]
