# CoMMA: training, pointing, retrieval and heat maps for video, and phrase grounding on Flickr30k.

from vidgram.study.grounding import GroundingPlan
from vidgram.study.grounding_steps import GroundingSteps

with refusals():
    comma = GroundingPlan(study)
grounding = GroundingSteps(comma, steps)

GROUNDED = f"{RESULTS}/grounding"
CLIP_RUN = f"{GROUNDED}/clips/{{system}}/seed-{{seed}}"
PHRASE_RUN = f"{GROUNDED}/phrases/{{system}}/seed-{{seed}}"


rule generate_crowds:
    """Write the synthetic benchmark of pointing."""
    input:
        needs(steps.generate_crowds),
    output:
        outputs_of(steps.generate_crowds()),
    log:
        "logs/generate_crowds.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.generate_crowds),
    script:
        "../scripts/generate_crowds.py"


rule train_comma:
    """Read a dataset and its grids of features, and write a CoMMA model."""
    input:
        needs(grounding.train_comma),
    output:
        model=f"{CLIP_RUN}/comma.json",
        weights=f"{CLIP_RUN}/comma.safetensors",
        record=f"{CLIP_RUN}/run.json",
    log:
        f"{LOGS}/train_comma/{{system}}/seed-{{seed}}.log",
    benchmark:
        f"{LOGS}/train_comma/{{system}}/seed-{{seed}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(12_000),
        runtime=minutes(lambda w, input: 5 * read_by(grounding.train_comma, w, "dataset")),
    params:
        step=defined_by(grounding.train_comma),
    script:
        "../scripts/train_comma.py"


rule score_retrieval:
    input:
        model=rules.train_comma.output.model,
        dataset=lambda w: steps.build_dataset(comma.systems[w.system].corpus).path,
        clips=lambda w: steps.index_clips(*comma.features(w.system)).path,
        stores=lambda w: paths(steps.stores(*comma.features(w.system))),
    output:
        f"{CLIP_RUN}/scores/retrieval.json",
    log:
        f"{LOGS}/score_retrieval/{{system}}/seed-{{seed}}.log",
    benchmark:
        f"{LOGS}/score_retrieval/{{system}}/seed-{{seed}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 45),
    params:
        held_out=lambda w: comma.systems[w.system].held_out,
    script:
        "../scripts/score_retrieval.py"


rule detect_objects:
    """Read the held-out clips, and write the boxes of the objects that their sentences name."""
    input:
        needs(grounding.detect_objects),
    output:
        f"{WORK}/objects/{{corpus}}/{{encoder}}/{{share}}.json",
    log:
        f"{LOGS}/detect_objects/{{corpus}}/{{encoder}}/{{share}}.log",
    benchmark:
        f"{LOGS}/detect_objects/{{corpus}}/{{encoder}}/{{share}}.benchmark.tsv"
    conda:
        # DETR's published config builds its backbone with timm.
        "../envs/video.yaml"
    container:
        image("video")
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 120),
    params:
        step=defined_by(grounding.detect_objects),
    script:
        "../scripts/detect_objects.py"


rule score_objects:
    input:
        model=rules.train_comma.output.model,
        objects=lambda w: grounding.detect_objects(*comma.detected(w.system)).path,
        clips=lambda w: steps.index_clips(*comma.features(w.system)).path,
        stores=lambda w: paths(steps.stores(*comma.features(w.system))),
    output:
        f"{CLIP_RUN}/scores/objects.json",
    log:
        f"{LOGS}/score_objects/{{system}}/seed-{{seed}}.log",
    benchmark:
        f"{LOGS}/score_objects/{{system}}/seed-{{seed}}.benchmark.tsv"
    wildcard_constraints:
        system=one_of([] if "objects" in comma.benchmarks else comma.systems),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 15),
    params:
        rollout=comma.settings.rollout,
    script:
        "../scripts/score_objects.py"


rule fetch_segments:
    """Download the videos of a pointing benchmark."""
    input:
        needs(grounding.fetch_segments),
    output:
        f"{WORK}/segments/{{benchmark}}/fetched.json",
    log:
        f"{LOGS}/fetch_segments/{{benchmark}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(grounding.fetch_segments),
    script:
        "../scripts/fetch_segments.py"


rule catalogue_segments:
    """Read a pointing benchmark's videos, and write the length of each."""
    input:
        needs(grounding.catalogue_segments),
    output:
        f"{WORK}/segments/{{benchmark}}/catalogue.json",
    log:
        f"{LOGS}/catalogue_segments/{{benchmark}}.log",
    benchmark:
        f"{LOGS}/catalogue_segments/{{benchmark}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 30),
    params:
        step=defined_by(grounding.catalogue_segments),
    script:
        "../scripts/catalogue_segments.py"


rule encode_segments:
    """Read a pointing benchmark's videos, and store an encoder's grids for its annotated frames."""
    input:
        needs(grounding.encode_segments),
    output:
        directory(f"{WORK}/segments/{{benchmark}}/encoded/{{encoder}}"),
    log:
        f"{LOGS}/encode_segments/{{benchmark}}/{{encoder}}.log",
    benchmark:
        f"{LOGS}/encode_segments/{{benchmark}}/{{encoder}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 120),
    params:
        step=defined_by(grounding.encode_segments),
    script:
        "../scripts/encode_segments.py"


rule score_pointing:
    input:
        model=rules.train_comma.output.model,
        encoded=lambda w: grounding.encode_segments(w.benchmark, comma.systems[w.system].encoder).path,
    output:
        f"{CLIP_RUN}/scores/{{benchmark}}.json",
    log:
        f"{LOGS}/score_pointing/{{system}}/seed-{{seed}}/{{benchmark}}.log",
    benchmark:
        f"{LOGS}/score_pointing/{{system}}/seed-{{seed}}/{{benchmark}}.benchmark.tsv"
    wildcard_constraints:
        benchmark=one_of(comma.benchmarks),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 15),
    params:
        annotations=lambda w: list(map(study.path, comma.annotations(w.benchmark))),
        rollout=comma.settings.rollout,
    script:
        "../scripts/score_pointing.py"


rule draw_heat_maps:
    input:
        model=lambda w: f"{GROUNDED}/{comma.shown_run(w.picture)}/comma.json",
        grammar=lambda w: paths(map(steps.grammar, comma.grammars(w.picture))),
        dataset=lambda w: steps.build_dataset(comma.shown(w.picture).corpus).path,
        catalogues=lambda w: (
            expand(rules.catalogue_segments.output, benchmark=benchmark)
            if (benchmark := comma.pictures[w.picture].benchmark)
            else catalogues(comma.shown(w.picture))
        ),
    output:
        report(f"{RESULTS}/figures/{{picture}}.png", "captions/heat.rst", "Figures"),
    log:
        f"{LOGS}/draw_heat_maps/{{picture}}.log",
    benchmark:
        f"{LOGS}/draw_heat_maps/{{picture}}.benchmark.tsv"
    wildcard_constraints:
        picture=one_of(comma.pictures),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 15),
    params:
        picture=lambda w: comma.pictures[w.picture].model_dump(),
        annotations=lambda w: (name := comma.pictures[w.picture].benchmark)
        and list(map(study.path, comma.annotations(name))),
        families=lambda w: [family(run.system, run.corpus) for run in comma.grammars(w.picture)],
        folder=lambda w: study.path(comma.shown_videos(w.picture)),
        held_out=lambda w: comma.shown(w.picture).held_out,
        rollout=comma.settings.rollout,
        note=lambda w: comma.note(w.picture),
    script:
        "../scripts/draw_heat_maps.py"


rule extract_regions:
    """Read Flickr30k's pictures or supplied features, and store the regions of each."""
    input:
        needs(grounding.extract_regions),
    output:
        directory(f"{WORK}/flickr30k/regions"),
    log:
        f"{LOGS}/extract_regions.log",
    benchmark:
        f"{LOGS}/extract_regions.benchmark.tsv"
    conda:
        # DETR's published config builds its backbone with timm.
        lambda w: "../envs/video.yaml" if comma.flickr.regions.detector else "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 120),
    params:
        step=defined_by(grounding.extract_regions),
    script:
        "../scripts/extract_regions.py"


rule encode_captions:
    """Read Flickr30k's captions, and store their words' vectors with those of the negative captions."""
    input:
        needs(grounding.encode_captions),
    output:
        directory(f"{WORK}/flickr30k/captions"),
    log:
        f"{LOGS}/encode_captions.log",
    benchmark:
        f"{LOGS}/encode_captions.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: 240),
    params:
        step=defined_by(grounding.encode_captions),
    script:
        "../scripts/encode_captions.py"


if not (settings.grounding.flickr30k and comma.flickr.regions.detector):
    engine.withhold_gpus("extract_regions")


rule train_phrases:
    """Read Flickr30k's regions and captions, and write a model that grounds phrases."""
    input:
        needs(grounding.train_phrases),
    output:
        model=f"{PHRASE_RUN}/comma.json",
        weights=f"{PHRASE_RUN}/comma.safetensors",
        record=f"{PHRASE_RUN}/run.json",
    log:
        f"{LOGS}/train_phrases/{{system}}/seed-{{seed}}.log",
    benchmark:
        f"{LOGS}/train_phrases/{{system}}/seed-{{seed}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: 480),
    params:
        step=defined_by(grounding.train_phrases),
    script:
        "../scripts/train_phrases.py"


rule score_phrases:
    input:
        model=rules.train_phrases.output.model,
        captions=rules.encode_captions.output[0],
        regions=rules.extract_regions.output[0],
    output:
        f"{PHRASE_RUN}/scores/flickr30k.json",
    log:
        f"{LOGS}/score_phrases/{{system}}/seed-{{seed}}.log",
    benchmark:
        f"{LOGS}/score_phrases/{{system}}/seed-{{seed}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 15),
    script:
        "../scripts/score_phrases.py"


rule write_grounding_table:
    input:
        lambda w: [f"{GROUNDED}/{file}" for file in comma.scores(w.table)],
    output:
        f"{RESULTS}/tables/{{table}}.csv",
        report(f"{RESULTS}/tables/{{table}}.md", "captions/table.rst", "Tables"),
        f"{RESULTS}/tables/{{table}}.tex",
    log:
        f"{LOGS}/write_grounding_table/{{table}}.log",
    wildcard_constraints:
        table=one_of(comma.tables),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        table=lambda w: comma.layout(w.table),
    script:
        "../scripts/write_grounding_table.py"


GROUNDING_PICTURES += expand(rules.draw_heat_maps.output, picture=comma.pictures)

for target in [*comma.tables, *comma.pictures]:
    maker = rules.write_grounding_table if target in comma.tables else rules.draw_heat_maps
    # As in `trees_of`, asking for each file on the way reruns a job that has failed.
    files = [
        *expand(maker.output, table=target, picture=target),
        *(f"{GROUNDED}/{file}" for file in (comma.scores(target) if target in comma.tables else ())),
    ]
    GROUNDING_FILES += files

    rule:
        name:
            target
        input:
            files,
        localrule: True
