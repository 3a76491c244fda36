"""What the records of saved grammars say about reference trees that had a part in them."""

from pathlib import Path

from vidgram.base.swap import current
from vidgram.recipes.records import RUN, read_run


def chosen_on(grammar: Path) -> list[str]:
    """The names of the trees by which it was chosen, and those that it started from, as far as records show."""
    names, seen = [], set()
    while grammar.resolve() not in seen and current(grammar, RUN).exists():
        seen.add(grammar.resolve())
        settings = read_run(grammar / RUN)["settings"]
        if (development := settings.get("development", {})).get("choose") == "f1":
            names.append(Path(development["trees"]).name)
        grammar = Path(settings.get("start_from") or grammar)
    return list(dict.fromkeys(names))
