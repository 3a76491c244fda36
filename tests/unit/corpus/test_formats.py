"""One speech, as many tools write it, gives the same sentences and times."""

import gzip
import json

import pytest

from tests.media import srt, vtt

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
    ("language", "encoding", "text", "words"),
    [
        ("en", "cp1252", "It\u2019s a crêpe.", "it 's a crêpe"),
        ("pl", "cp1250", "Pokrój cebulę.", "pokrój cebulę"),
    ],
)
def test_windows_code_pages(run, language, encoding, text, words):
    assert run({"v.srt": srt((0, 2, text)).encode(encoding)}, language=language)[0] == [("v", 0, 2, words)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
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
