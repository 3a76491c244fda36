"""What a recipe that votes does when its grammar collapses to one direction."""

from typing import cast

from vidgram.recipes.settings import TrainingSettings
from vidgram.teachers.settings import TeacherSettings


def remedies(settings: TrainingSettings) -> list[tuple[str, TrainingSettings]]:
    """The further attempts, in order, each with a sentence for the run's record."""
    if not settings.voters():
        return []
    silent = {name: TeacherSettings(kind=entry.kind, weight=0) for name, entry in settings.voters().items()}
    steps = {
        "with half its lean to one side": _leaning(settings, 0.5),
        "without priors on direction": _leaning(settings, 0),
        "without the teachers' vote": settings.model_copy(update={"teachers": silent}),
    }
    found, tried = [], [settings.voters()]
    for how, changed in steps.items():
        if changed.voters() not in tried:
            tried.append(changed.voters())
            found.append((f"The grammar collapsed to one direction, and was trained again {how}.", changed))
    return found


def _leaning(settings: TrainingSettings, share: float) -> TrainingSettings:
    """The settings with this share of what the teachers say about direction."""
    voters = settings.voters()
    for name, entry in voters.items():
        if entry.declared.has_direction:
            options = {**entry.options, "direction": share * cast(float, entry.options.get("direction", 1))}
            voters[name] = entry.model_copy(update={"options": options})
    return settings.model_copy(update={"teachers": voters})
