"""The claims of the two papers, as they can be tried on the studies of this project.

To add one, add a `Trial` and run `python -m tools.verdicts`. It is "not tried" until its table is in results/.
"""

from functools import partial

from tools.verdicts.evidence import Cells, Comparison, Trial
from vidgram.report.published import BENCHMARKS


def _benchmarks(*names: str, **cells: str) -> dict[str, Cells]:
    return {BENCHMARKS.get(name, name): {"benchmark": name, **cells} for name in names}


def _metrics(*names: str) -> dict[str, Cells]:
    return {name: {"metric": name} for name in names}


def _c_pcfg_at(scale: str) -> Cells:
    return {"source": "measured", "system": "c-pcfg", "scale": scale}


_TWINS = [
    Comparison("MMC-PCFG less its twin", "mmc-pcfg", "mmc-pcfg-shuffled"),
    Comparison("PTC-PCFG less its twin", "ptc-pcfg", "ptc-pcfg-shuffled"),
]
_PTC_OVER_MMC = Comparison("PTC-PCFG less MMC-PCFG", "ptc-pcfg", "mmc-pcfg")
_OVER_TWIN = Comparison("CoMMA less its twin", "comma", "shuffled")
_OVER_CENTRE = Comparison("CoMMA less the centre", "comma", {"label": "The centre"})

_scaling = partial(
    Trial, data="transcripts", study="english", table="compound", measures=_benchmarks(*BENCHMARKS, metric="s_f1")
)
_three_models = partial(Trial, data="real clips", study="three-models")
_parsing = partial(_three_models, table="differences", measures=_benchmarks("didemo", "youcook2"))
_retrieval = partial(_three_models, table="retrieval", measures={"R@10": {"metric": "retrieval_at_10"}})
_encoders = partial(
    Trial,
    data="transcripts, with frozen encoders under a probe",
    study="encoders",
    laid_over="english",
    table="differences",
    measures={"MASC + MCTB": {"benchmark": "masc-test"}, **_benchmarks("didemo", "youcook2")},
)
_objects = partial(
    Trial, data="real clips", study="video", table="pointing", measures={"pointing": {"metric": "All objects"}}
)
_scenes = partial(
    Trial,
    data="synthetic scenes",
    study="comma-example",
    table="pointing",
    measures={"pointing": {"metric": "Corrected"}},
)
_flickr = partial(Trial, data="Flickr30k", study="comma", measures=_metrics("R@1", "Pointing"))

GRAMMAR_TRIALS = (
    _scaling(
        claim="C-PCFG gains from 2.96k to 296k sentences",
        source="section 4.4",
        comparisons=[Comparison("296k less 2.96k", _c_pcfg_at("296k"), _c_pcfg_at("2.96k"))],
    ),
    _scaling(
        claim="C-PCFG still gains from 29.6k to 296k",
        source="figures 2 to 4",
        comparisons=[Comparison("296k less 29.6k", _c_pcfg_at("296k"), _c_pcfg_at("29.6k"))],
    ),
    Trial(
        claim="matching spans with video can teach grammar",
        source="section 1",
        data="synthetic clips, at a matching weight of 100",
        study="video",
        table="differences",
        measures=_benchmarks("descriptions", "instructions"),
        comparisons=_TWINS,
    ),
    _retrieval(claim="both matchers learn which clip a sentence is about", source="section 3", comparisons=_TWINS),
    _retrieval(
        claim="PTC-PCFG matches text with video better than MMC-PCFG", source="section 1", comparisons=[_PTC_OVER_MMC]
    ),
    _parsing(
        claim="video makes MMC-PCFG parse better",
        source="section 1",
        comparisons=[Comparison("MMC-PCFG less C-PCFG", "mmc-pcfg", "c-pcfg"), _TWINS[0]],
    ),
    _parsing(
        claim="video makes PTC-PCFG parse better",
        source="section 4.4",
        comparisons=[Comparison("PTC-PCFG less C-PCFG", "ptc-pcfg", "c-pcfg"), _TWINS[1]],
    ),
    _parsing(claim="PTC-PCFG parses better than MMC-PCFG", source="section 4.5", comparisons=[_PTC_OVER_MMC]),
    _encoders(
        claim="an encoder pretrained on text parses better than an untrained one",
        source="section 4.6",
        comparisons=[Comparison("RoBERTa less untrained", "text", "untrained")],
    ),
    _encoders(
        claim="pretraining on video helps more than pretraining on text",
        source="section 4.6",
        comparisons=[
            Comparison("X-CLIP less RoBERTa", "video", "text"),
            Comparison("X-CLIP less GPT-2", "video", "causal"),
        ],
    ),
)

GROUNDING_TRIALS = (
    _objects(
        claim="CoMMA learns where to point from sentences alone",
        source="abstract",
        comparisons=[_OVER_TWIN, _OVER_CENTRE],
    ),
    _objects(
        claim="CoMMA beats the best fixed point",
        source="our own control",
        comparisons=[
            Comparison("CoMMA less that point", "comma", {"label": "The best fixed point, chosen on these boxes"})
        ],
    ),
    _scenes(
        claim="CoMMA beats shallow co-attention",
        source="abstract",
        comparisons=[Comparison("CoMMA less shallow", "comma", "shallow")],
    ),
    _scenes(
        claim="CoMMA beats full attention",
        source="abstract",
        comparisons=[Comparison("CoMMA less full", "comma", "full")],
    ),
    Trial(
        claim="CoMMA points at narrated interactions",
        source="supplement, table 8",
        data="YouCook2-Interactions",
        study="comma",
        table="pointing",
        measures=_metrics("Authors' protocol"),
        comparisons=[_OVER_CENTRE],
    ),
    _flickr(
        claim="stacking attention layers helps to ground phrases",
        source="supplement, table 5",
        table="table5",
        comparisons=[Comparison("two layers less one", "cross2-sentence", "cross-sentence")],
    ),
    _flickr(
        claim="CoMMA with a word loss beats the word loss alone",
        source="supplement, table 6",
        table="table6",
        comparisons=[Comparison("both losses less one", "cross2-0.005", "cross-0")],
    ),
)
