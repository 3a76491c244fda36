import random

import pytest

from tests.media import srt

PLACE = "I'm going to put it in the oven."


def said(run, text):
    rows, report = run({"v.txt": text}, language_filter=False)
    loops = {unit: reasons["repeated_in_a_loop"] for unit, reasons in report.dropped.items()}
    return [row[3] for row in rows], {unit: count for unit, count in loops.items() if count}


@pytest.mark.parametrize(
    ("text", "kept", "dropped"),
    [
        (f"{PLACE} " * 3, ["i 'm going to put it in the oven"], {"sentences": 2}),
        ("Thank you. " * 30, ["thank you"], {"sentences": 29}),
        ("Add salt. Stir it well. " * 4, ["add salt", "stir it well"], {"sentences": 6}),
        ("We add " + "a little bit of " * 60 + "salt.", ["we add a little bit of salt"], {"phrases": 59}),
        ("Then we " + "go, " * 400 + "go.", ["then we go"], {"phrases": 400}),
        ("So " + "you " * 20 + "see.", ["so you see"], {"phrases": 19}),
    ],
)
def test_a_loop_is_cut_to_its_first_copy(run, text, kept, dropped):
    assert said(run, f"Wash the leek. {text} Now we eat.") == (["wash the leek", *kept, "now we eat"], dropped)


@pytest.mark.parametrize(
    "text",
    [
        "No, no, no, no, no.",
        "It is very, very, very, very hot.",
        "Come on, come on, come on, come on!",
        "Thank you. Thank you. Thank you.",
        "Stir it well. Stir it well. Stir it well.",
        f"{PLACE} {PLACE}",
        " ".join(f"{PLACE} Now comes number {number}." for number in range(9)),
    ],
)
def test_people_may_repeat_themselves(run, text):
    sentences, dropped = said(run, text)
    assert (len(sentences), dropped) == (text.count(".") + text.count("!"), {})


def test_the_first_copy_keeps_its_own_time(run):
    cues = [(0, 3, "Pour it in."), *((at, at + 3, "Stir it in.") for at in range(3, 30, 3)), (30, 33, "Now we eat.")]
    rows, _ = run({"v.srt": srt(*cues)})
    assert [row[1:] for row in rows] == [(0, 3, "pour it in"), (3, 6, "stir it in"), (30, 33, "now we eat")]


def test_any_text_with_loops_gives_what_it_does_without(run):
    rng = random.Random(0)
    words = iter(f"w{number}x" for number in range(10_000))
    clean = [" ".join(next(words) for _ in range(rng.randint(2, 30))) for _ in range(60)]
    copies = [rng.choice([1, 1, 5, 40]) for _ in clean]
    text = "".join(f"{sentence}. " * count for sentence, count in zip(clean, copies, strict=True))
    assert said(run, text) == (clean, {"sentences": sum(copies) - len(clean)})
