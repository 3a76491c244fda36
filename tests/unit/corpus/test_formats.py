"""One speech, as many tools write it, gives the same sentences and times."""

import gzip
import json

import pytest

from tests.media import srt, vtt
from vidgram.base.errors import InputError

CUES = [(1, 4, "Rinse the rice."), (4, 8, "Let it drain well.")]
ROWS = [("v", 1, 4, "rinse the rice"), ("v", 4, 8, "let it drain well")]
SEGMENTS = [{"start": a, "end": b, "text": f" {text}"} for a, b, text in CUES]
WORDS = [{"word": word, "start": n, "end": n + 1} for n, word in enumerate(f"{CUES[0][2]} {CUES[1][2]}".split(), 1)]
SNIPPETS = [{"text": text, "start": a, "duration": b - a} for a, b, text in CUES]
TTML = '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="http://www.w3.org/ns/ttml#parameter" {}><body>{}</body></tt>'


def each(pattern, scale=1):
    return "".join(pattern.format(a=a * scale, b=b * scale, d=(b - a) * scale, t=text) for a, b, text in CUES)


JSON = {
    "faster-whisper": [segment | {"words": None} for segment in SEGMENTS],
    "whisper-timestamped": {"segments": [s | {"words": [{"text": w} for w in s["text"].split()]} for s in SEGMENTS]},
    "transformers": {"speakers": [], "chunks": [{"timestamp": [a, b], "text": text} for a, b, text in CUES]},
    "whisper.cpp": {"transcription": [{"offsets": {"from": a * 1000, "to": b * 1000}, "text": t} for a, b, t in CUES]},
    "openai words": {"text": "", "words": WORDS},
    "transcript-api": SNIPPETS,
    "transcript-api's command": [SNIPPETS],
    "transcript-api's object": {"video_id": "v", "snippets": SNIPPETS},
    "bilibili": {"body": [{"from": a, "to": b, "content": text} for a, b, text in CUES]},
}
FILES = [
    ("v.jsonl", "\n".join(map(json.dumps, SEGMENTS))),
    ("v.sbv", each("0:00:0{a}.000,0:00:0{b}.000\n{t}\n\n")),
    (
        "v.en.ass",
        "[Script Info]\nScriptType: v4.00+\n[Events]\nComment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,Too early.\n"
        "Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9\n"
        + each("Dialogue: 0,0:00:0{a}.00,0:00:0{b}.00,Default,Ann,0,0,0,,{{\\i1}}{{check}}{t}\\N\n"),
    ),
    ("v.ttml", TTML.format("", each('<p begin="00:00:0{a}.000" end="00:00:0{b}:00"><span>{t}</span><br/></p>'))),
    ("v.dfxp", TTML.format('p:tickRate="100"', each('<div begin="{a}t"><p dur="{d}t">{t}</p></div>', 100))),
    ("v.xml", TTML.format('p:frameRate="25"', each('<p><span begin="{a}f" end="{b}f">{t}</span></p>', 25))),
    (
        "v.ttml",
        TTML.format(
            'xmlns:itunes="http://music.apple.com/lyric-ttml-internal"',
            '<div begin="1.000" end="8.000">' + each('<p begin="{a}.000" end="{b}.000">{t}</p>') + "</div>",
        ),
    ),
    ("v.srt", each("1\n0:0:{a},0 -> 0:0:{b}\n{t}\n\n").replace("->", "-->")),
    ("v.vtt", "WEBVTT\n\n" + each("name\n0:0{a}.0 --> 00:00:0{b}.000 align:start\n{t}\n\n")),
    ("v.csv", "start,end,text\n" + each("{a},{b},{t}\n")),
    ("v.csv", "start,end,text\n" + each("{a}.0,{b}.0,{t}\n", 1000)),
    ("v.csv", "start,end,text\n" + each('"{a},0","{b},0",{t}\n')),
    ("v.csv", "Begin (ms);End (ms);Text\n" + each("{a};{b};{t}\n", 1000)),
    (
        "v.csv",
        '"Speaker Name","Start Time","End Time","Text"\n' + each('"Lee, Ann","00;00;0{a};12","00;00;0{b};00","{t}"\n'),
    ),
    ("v.txt", "start\tend\ttext\n" + each("{a}\t{b}\t{t}\n", 1000)),
    ("v.srv1", "<transcript>" + each('<text start="{a}" dur="{d}">{t}</text>') + "</transcript>"),
    ("v.srv2", "<timedtext>" + each('<text t="{a}" d="{d}">{t}</text>', 1000) + "</timedtext>"),
    (
        "v.srv3",
        "<timedtext>" + each('<p t="{a}" d="{d}"><s t="0">{t}</s></p><p t="{b}" a="1"/>', 1000) + "</timedtext>",
    ),
    ("v.lrc", each("[00:0{a}.00]{t}\n") + "[00:08.00]"),
    ("v.txt", srt(*CUES)),
    ("v.txt", vtt(*CUES)),
    ("v.txt", each("[00:0{a}.000 --> 00:0{b}.000]  {t}\n")),
    ("v.txt", each("\x1b[1m[0:0{a}\u00a0-->\u00a00:0{b}]\x1b[0m {t}\n")),
    ("v.txt", each("[{a}.00s -> {b}.00s] {t}\n")),
    ("v.txt", each("{a}.000000\t{b}.000000\t{t}\n")),
    ("v.txt", each("0:0{a} - 0:0{b} {t}\n")),
    ("v.txt", each("00:00:0{a}:00 - 00:00:0{b}:00\nSpeaker 1\n{t}\n\n")),
    ("v.txt", each("0:0{a}\n{a} seconds\n{t}\n") + "0:08"),
    ("v.txt", each("00:00:0{a} {t}\n") + "00:00:08"),
    ("v.txt", each("(0:0{a}) Ann Lee: {t}\n") + "(0:08)"),
    ("v.txt", each("Ann Lee  0:0{a}\n{t}\n\n") + "Bo  0:08"),
    ("v.txt", each("Ann Lee (00:0{a}):\n{t}\n\n") + "Bo (00:08):"),
]


@pytest.mark.parametrize("tool", JSON)
def test_each_tools_json(run, tool):
    assert run({"v.json": json.dumps(JSON[tool], indent=1)})[0] == ROWS


@pytest.mark.parametrize(("name", "text"), FILES, ids=[name for name, _ in FILES])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_format(run, name, text, encoding):
    assert run({name: text.replace("\n", "\r\n").encode(encoding)})[0] == ROWS


@pytest.mark.parametrize(("name", "text"), [("v.en.srt.gz", srt(*CUES)), ("v.json.gz", json.dumps(SEGMENTS))])
def test_packed_files(run, name, text):
    assert run({name: gzip.compress(text.encode())})[0] == ROWS


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (srt((0, 2, "Don\u2019t stir the crème."), (2, 4, "Wait@now.")).encode().replace(b"@", b"\xa0"), "line 7.* A0"),
        (srt((0, 2, "Суп готов")).strip().encode()[:-1], "line 3.* D0"),
        (srt((0, 2, "It\u2019s a crêpe.")).encode("cp1252"), "line 3.* 92"),
    ],
    ids=["one bad byte", "cut short", "code page"],
)
def test_a_file_that_is_not_unicode_is_refused_and_costs_only_itself(run, folder, content, fault):
    rows, report = run({"bad.srt": content, "v.srt": srt(*CUES)})
    assert (rows, report.dropped["videos"]) == (ROWS, {"unreadable": 1})
    assert "bad.srt" in report.summary()
    with pytest.raises(InputError, match=f"bad.srt, {fault}.*Save it as UTF-8"):
        run([folder({}) / "bad.srt"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sheet_that_excel_saved(run, folder, encoding):
    path = folder({"s.csv": "id\tsubtitles\r\nv\tcafé.srt\r\n".encode(encoding), "café.srt": srt(*CUES)})
    assert run([path / "s.csv"])[0] == ROWS


def test_a_segment_without_a_time_costs_only_itself(run):
    rows, report = run({"v.json": json.dumps([*SNIPPETS, {"text": "Lost.", "start": None, "duration": 1}])})
    assert (rows, report.dropped["cues"]) == (ROWS, {"broken_times": 1})


def test_an_open_end_lasts_as_long_as_its_words(run):
    chunks = [{"timestamp": [2, None], "text": "Rinse the rice."}]
    assert run({"v.json": json.dumps({"chunks": chunks})})[0] == [("v", 2, 3, "rinse the rice")]


def test_a_title_above_the_stamps_is_counted(run):
    rows, report = run({"v.txt": "My rice video\n0:00\nRinse the rice.\n0:04\nLet it drain well.\n0:08"})
    assert ([row[3] for row in rows], report.dropped["cues"]["untimed"]) == ([row[3] for row in ROWS], 1)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("v.txt", "We met late.\n10:30 was the time.", ["we met late", "10:30 was the time"]),
        ("v.txt", "[Ann] 14:02:03\nRinse it.\n[Bo] 14:02:09\nDrain it.", ["rinse it", "drain it"]),
        ("v.txt", "0:09\nRinse it.\n0:00\nDrain it.", ["rinse it", "drain it"]),
        ("v.json", '{"text": "Rinse it."}', ["rinse it"]),
    ],
)
def test_text_that_cannot_be_timed_stays_untimed(run, name, text, said):
    assert run({name: text})[0] == [("v", None, None, words) for words in said]


def test_xml_entities_are_never_expanded(run):
    rows, report = run({"v.ttml": '<!DOCTYPE tt [<!ENTITY a "Rinse it.">]><tt><body><p end="1s">&a;</p></body></tt>'})
    assert (rows, report.dropped["videos"]) == ([], {"unreadable": 1})


@pytest.mark.parametrize("broken", ['{"segments": [{"start": 1, "text": "Rin', '{"text": "", "segments": []}'])
def test_a_useless_file_does_not_hide_a_good_one(run, broken):
    rows, report = run({"v.json": broken, "v.srt": srt(*CUES), "v.txt": "Untimed text."})
    assert (rows, report.kept["files"], report.dropped["files"].total()) == (ROWS, 1, 2)


def test_a_table_in_seconds_with_fractions(run):
    table = "start,end,text\n2.5,4.0,Rinse the rice.\n4.0,7.25,Let it drain well.\n"
    assert [row[1:3] for row in run({"v.csv": table})[0]] == [(2.5, 4), (4, 7.25)]


def test_a_table_whose_unit_is_unclear_needs_it_in_the_header(run, folder):
    rows = "100,140,Rinse the rice.\n140,190,Let it drain well.\n"
    with pytest.raises(InputError, match="may be seconds or milliseconds"):
        run([folder({"v.csv": f"start,end,text\n{rows}"}) / "v.csv"])
    assert [row[1] for row in run({"v.csv": f"start_s,end_s,text\n{rows}"})[0]] == [100, 140]


def test_standard_ttml_counts_from_the_parent_and_shows_nothing_past_its_end(run):
    body = '<div begin="20s" end="26s"><p begin="1s" end="3s">Rinse it.</p><p begin="23s" end="26s">Lost it.</p></div>'
    rows, report = run({"v.ttml": TTML.format("", body)})
    assert (rows, report.dropped["cues"]) == ([("v", 21, 23, "rinse it")], {"broken_times": 1})


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("he", [("שוטפים את האורז", ","), ("ואז מסננים אותו", "."), ("כמה מים צריך", "?"), ("שתי כוסות", "!")]),
        ("ar", [("نغسل الأرز", "،"), ("ثم نصفيه جيدا", "."), ("كم نحتاج من الماء", "؟"), ("نحتاج كوبين", ".")]),
    ],
)
def test_marks_that_are_typed_first_in_a_right_to_left_line_end_it(run, language, lines):
    def harvested(pattern):
        cues = [(2 * at, 2 * at + 2, pattern.format(*line)) for at, line in enumerate(lines)]
        return run({"v.srt": srt(*cues)}, language=language)[0]

    logical = harvested("{0}{1}")
    assert [row[1:3] for row in logical] == [(0, 4), (4, 6), (6, 8)]
    assert harvested("{1}{0}") == harvested("<i>{1}{0} -</i>") == harvested("...{0}{1}") == logical
