"""The transcripts that meeting programs, editors and annotation tools export: neither names nor stamps are words."""

import pytest

from vidgram.base.errors import InputError

TURNS = [(3, 6, "Ann Lee", "Rinse the rice."), (9, 12, "Bo Park", "How long for?"), (62, 65, "Cy Diaz", "Two minutes.")]
SAID = [(3, "rinse the rice"), (9, "how long for"), (62, "two minutes")]


def export(pattern):
    """`m` and `s` are the minutes and seconds of a turn's start, and `M` and `S` those of its end."""
    turns = []
    for number, (start, end, name, text) in enumerate(TURNS, 1):
        times = {"a": start, "b": end, "m": start // 60, "s": start % 60, "M": end // 60, "S": end % 60}
        turns.append(pattern.format(**times, n=name, i=name[0] + name.split()[1][0], t=text, k=number))
    return "".join(turns)


LAYOUTS = {
    "Teams with arrows": export("0:{m}:{s}.0 --> 0:{M}:{S}.320\n{n}\n{t}\n\n"),
    "Teams with guests": export("00:0{m}:{s:02}.000 --> 00:0{M}:{S:02}.000\n{n} (Guest)\n{t}\n"),
    "Teams spelled out": export("{n}\n{m} minutes {s} seconds\n{t}\n\n"),
    "Teams' page": export("{i}\n{n}\n{m} minutes {s} seconds{m}:{s:02}\n{n} {m} minutes {s} seconds\n{t}\n"),
    "Teams' document": "Weekly call\n5 May 2024, 2:03PM\n1m 5s\nAnn Lee started transcription\n"
    + export("{n}   {m}:{s:02}\n{t}\n")
    + "Ann Lee stopped transcription",
    "Teams in German": export("{n}\n{m} Minuten {s} Sekunden\n{t}\n\n"),
    "Teams without the minutes": export("{n}\n{m} minute {s} seconds\n{t}\n\n").replace("0 minute ", ""),
    "Teams in capitals": export("0:{m}:{s}.0 --> 0:{M}:{S}.320\n{i} X\n{t}\n\n"),
    "Google Meet": "Weekly call\nAttendees\nAnn Lee, Bo Park\nTranscript\n"
    + export("00:0{m}:{s:02}\n{n}: {t}\n")
    + "Meeting ended after 00:01:05",
    "Zoom's chat": export("00:0{m}:{s:02} From {n} to Everyone:\n\t{t}\n"),
    "Markdown": export("**{n}** (0{m}:{s:02}): {t}\n\n"),
    "Fathom": export("@{m}:{s:02} - {n}\n{t}\n"),
    "ELAN through a spreadsheet": export('"T{k}"\t"{n}"\t {a}.0 \t{b}.0\t"{t}"\n'),
    "one blank": export("{n} {m}:{s:02}\n{t}\n"),
    "Otter": export("{n}  {m}:{s:02}  \n{t}\n\n") + "Transcribed by https://otter.ai",
    "Zoom": export("[{n}] 00:0{m}:{s:02}\n{t}\n\n"),
    "Zoom's captions": export("00:0{m}:{s:02} {n}: {t}\n"),
    "Zoom's page": export("{n}\n0{m}:{s:02}\n{t}\n"),
    "Word": export("00:0{m}:{s:02} {n}\n{t}\n"),
    "Rev": export("{n}: (0{m}:{s:02})\n{t}\n\n"),
    "name, stamp and text": export("{n} [00:0{m}:{s:02}] {t}\n"),
    "name, stamp and text between tabs": export("{n}:\t00:0{m}:{s:02}\t{t}\n"),
    "name and dash": export("{n} - 0{m}:{s:02}\n{t}\n"),
    "YouTube on one line": "0:033 secondsRinse the rice.\n0:099 secondsHow long for?\n"
    "1:021 minute, 2 secondsTwo minutes.",
    "YouTube on three lines": export("{m}:{s:02}\n{m} minute, {s} seconds\n{t}\n"),
    "Premiere": export("00;0{m};{s:02};12 - 00;0{M};{S:02};00\n{n}\n{t}\n\n"),
    "Audacity": export("{a}.000000\t{b}.000000\t{t}\n\\\t100.000000\t900.000000\n"),
    "Audacity's points with commas": export("{a},000000\t{a},000000\t{t}\n"),
    "ELAN": export("T{k}\t{n}\t00:0{m}:{s:02}.000\t{a}.0\t00:0{M}:{S:02}.000\t{b}.0\t00:00:03.000\t3.0\t{t}\n"),
    "ELAN in milliseconds": export("{n}\t\t{a}000\t{b}000\t3000\t{t}\n"),
    "SubRip below a title": "My talk\n\n" + export("{k}\n00:0{m}:{s:02},000 --> 00:0{M}:{S:02},000\n{t}\n\n"),
}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_tools_export(run, tool):
    assert [(start, words) for _, start, _, words in run({"v.txt": LAYOUTS[tool]})[0]] == SAID


def test_teams_counts_milliseconds_without_leading_zeros(run):
    text = "0:0:1.50 --> 0:0:4.320\nAnn Lee\nRinse it.\n"
    assert run({"v.txt": text})[0] == [("v", 1.05, 4.32, "rinse it")]


def test_a_speaker_who_is_named_only_where_another_takes_over(run):
    text = "Ann Lee\n0:03\nRinse it.\n0:05\nDrain it.\n0:07\nDry it.\nBo Park\n0:09\nBoil it.\n0:11\nEat it."
    assert [row[3] for row in run({"v.txt": text})[0]] == ["rinse it", "drain it", "dry it", "boil it", "eat it"]


def test_headings_far_apart(run):
    rows, _ = run({"v.txt": export("{n} {m}:{s:02}\n{t}\nWe wait.\nIt boils.\nWe stir.\nIt thickens.\n")})
    assert [(row[1], row[3]) for row in rows[::5]] == SAID


def test_amounts_at_the_start_of_lines_are_no_stamps(run):
    lines = ["1.5 cups of flour go in.", "2.5 cups of milk follow.", "Add 2-3 eggs.", "Wait 4-5 minutes.", "30 seconds"]
    assert [row[3][:3] for row in run({"v.txt": "\n".join(lines)})[0]] == ["1.5", "2.5", "add", "wai", "30 "]


def test_the_first_of_a_cues_two_lines_is_no_name(run):
    text = "0:01\nFirst we rinse\nthe rice.\n0:04\nThen\nwe drain it.\n0:07\nNew York\nhas soft water."
    said = ["first we rinse the rice", "then we drain it", "new york has soft water"]
    assert [row[3] for row in run({"v.txt": text})[0]] == said


def test_stamps_in_passing_are_removed(run):
    rows, _ = run({"v.txt": export("{t} #00:0{m}:{s:02}-5#\n")})
    assert [row[3] for row in rows] == [words for _, words in SAID]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{n}  {t}\n  TC 00:0{m}:{s:02}.000 - 00:0{M}:{S:02}.000\n\n", "below its text"),
        ("{t} {m}:{s:02}\n", "time stamps in a layout"),
        ("{m}:{s:02} {t} ", "time stamps in a layout"),
        ("{n} | {m}m{s}s | {t}\n", "time stamps in a layout"),
        ("{n},{a}.5,{b}.0,{t}\n", "time stamps in a layout"),
        ("[SPEAKER_0{k}] {a}.20-{b}.40: {t}\n", "time stamps in a layout"),
        ("{n} {a}000 {b}000 {t}\n", "time stamps in a layout"),
        ("T{k}\t{n}\t{a}.2\t{t}\n", "time stamps in a layout"),
        ("{a}.2\t{n}\t{t}\t{b}.0\n", "time stamps in a layout"),
        ("00.0{m}.{s:02} {t}\n", "time stamps in a layout"),
        ("<0{m}:{s:02}> {t}\n", "time stamps in a layout"),
        ("{n}\n{a} seconds\n{t}\n", "time stamps in a layout"),
        ("{a}.5 {b}.0 {t}\n", "time stamps in a layout"),
        ("2024-05-05 14:0{m}:{s:02} {n}: {t}\n", "time stamps in a layout"),
        ("{n}, 2:0{k} PM\n{t}\n", "time stamps in a layout"),
        ("said\t{n}\t{a}.0\t{b}.0\t{t}\ngloss\t{n}\t{a}.0\t{b}.0\tA note.\n", "tiers gloss and said"),
        ("said\t{n}\t{a}.5\t1.5\t{t}\n", "Export begin and end times"),
    ],
)
def test_an_unclear_layout_is_refused_with_its_cause(run, folder, pattern, cause):
    with pytest.raises(InputError, match=cause):
        run([folder({"v.txt": export(pattern)}) / "v.txt"])


def test_times_that_people_mention_stay(run):
    text = "We get up at 5:30\nand milk until 7:00\nor so. Lunch is at 12:15. Mix it 50:50 for 2 minutes 30 seconds."
    assert [row[3] for row in run({"v.txt": text})[0]] == [
        "we get up at 5:30 and milk until 7:00 or so",
        "lunch is at 12:15",
        "mix it 50:50 for 2 minutes 30 seconds",
    ]
