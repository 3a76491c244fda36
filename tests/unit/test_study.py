import pytest

from vidgram.errors import InputError
from vidgram.settings import overlay
from vidgram.study import resources
from vidgram.study.config import read_config
from vidgram.study.fields import scale_size
from vidgram.study.plan import Study


@pytest.fixture
def study(pytestconfig):
    def make(*files, **changes):
        layers = (read_config(pytestconfig.rootpath / name) for name in ("config.yaml", *files))
        return Study(overlay(*layers, changes))

    return make


def test_scales_are_numbers_of_sentences():
    assert [scale_size(name) for name in ("500", "2.96k", "1.2M", "all")] == [500, 2960, 1_200_000, None]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": [1]}, "unknown key 'seed'; did you mean 'seeds'"),
        ({"training": {"grammar": {"nonterminals": 0}}}, "training.grammar.nonterminals: Input should be greater"),
        ({"study": "../up"}, "study: String should match"),
        (
            {"corpora": {"mine": {"label": "", "description": "", "text": ["subtitles"]}}, "also_harvest": ["mine"]},
            "Set `data` to the folder with the files of mine",
        ),
        ({"decoder": "beam"}, "decoder: Input should be 'viterbi' or 'minimum-risk'"),
        ({"experiments": [{"systems": ["c-pcfg"], "corpus": "shapes", "scales": ["lots"]}]}, "not 'lots'"),
        ({"experiments": [{"systems": ["cpcfg"], "corpus": "shapes"}]}, "'cpcfg' is not defined"),
        ({"experiments": [{"systems": ["c-pcfg"]}]}, "needs a corpus"),
        ({"corpora": {"shapes": {"videos": None}}}, "corpora.shapes has no videos"),
        ({"systems": {"ptc-pcfg": {"encoders": ["s3d"]}}}, "systems.ptc-pcfg.encoders: 's3d' is not defined"),
        ({"tables": [{"name": "t", "rows": [{"systems": ["cpcfg"]}]}]}, "t: 'cpcfg' is not defined"),
    ],
)
def test_a_bad_config_is_refused_with_its_key(study, changes, message):
    with pytest.raises(InputError, match=message):
        study(**changes)


def test_the_examples_small_sizes_do_not_leak_into_other_studies(study):
    assert study("configs/open.yaml").training("c-pcfg", "transcripts").grammar.latent_size == 64


def test_a_systems_settings_win_over_its_corpus_and_the_study(study):
    layered = study(
        training={"epochs": 7, "beta1": 0.5},
        corpora={"shapes": {"training": {"epochs": 2}}},
        systems={"ptc-pcfg": {"training": {"epochs": 9}}},
    )
    assert [layered.training(system, "shapes").epochs for system in ("c-pcfg", "ptc-pcfg")] == [2, 9]
    assert layered.training("ptc-pcfg", "shapes").beta1 == 0.5


def test_the_paper_has_its_main_grid_and_36_in_domain_rows_of_five_seeds(study):
    runs = study("configs/paper.yaml").runs.values()
    grid = [run for run in runs if run.corpus == "howto100m" and run.system.endswith("-pcfg")]
    assert (len(grid), sum(run.scale == "all" for run in runs)) == (3 * 5 * 5, 36 * 5)


def test_encoders_share_a_decoding_by_frame_rate_and_stay_in_the_group_that_was_started(study, tmp_path):
    example = study(encoders={"motion": {"fps": 8}})
    assert example.feature_group("shapes", "shape", tmp_path) == "colour+shape+toy-scene"
    assert example.feature_group("shapes", "motion", tmp_path) == "motion"
    (tmp_path / "colour+shape/shard-0").mkdir(parents=True)
    (tmp_path / "failed+toy-scene/shard-0.resume").mkdir(parents=True)
    assert [example.feature_group("shapes", name, tmp_path) for name in ("shape", "toy-scene")] == [
        "colour+shape",
        "toy-scene",
    ]


def test_resources_follow_the_size_of_a_job_and_double_up_to_a_limit():
    small, large = (resources.training_minutes("c-pcfg", size, 1, "absent") for size in (29_600, 2_960_000))
    assert large == pytest.approx(100 * small)
    assert [resources.grown(100, attempt, 300) for attempt in (1, 2, 3)] == [100, 200, 300]
