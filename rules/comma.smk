# CoMMA: training, pointing, retrieval and heat maps for video, and phrase grounding on Flickr30k.

from vidgram.example.settings import CROWD_PARTS, CROWDS
from vidgram.grounding.plan import GroundingPlan

try:
    comma = GroundingPlan(study)
except InputError as error:
    sys.exit(f"error: {error}")

GROUNDED = f"{RESULTS}/grounding"
CLIP_RUN = f"{GROUNDED}/clips/{{system}}/seed-{{seed}}"
PHRASE_RUN = f"{GROUNDED}/phrases/{{system}}/seed-{{seed}}"


rule generate_crowds:
    output:
        [f"{CROWDS}/{part}" if "." in part else directory(f"{CROWDS}/{part}") for part in CROWD_PARTS],
    log:
        "logs/generate_crowds.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/generate_crowds.py"


rule train_comma:
    input:
        dataset=lambda w: f"{WORK}/datasets/{comma.systems[w.system].corpus}",
        clips=lambda w: f"{WORK}/clips/{'/'.join(comma.features(w.system))}",
        stores=lambda w: stores(*comma.features(w.system)),
        weights=lambda w: paths(comma.weights(w.system)),
    output:
        model=f"{CLIP_RUN}/comma.json",
        weights=f"{CLIP_RUN}/comma.safetensors",
        record=f"{CLIP_RUN}/run.json",
    log:
        f"{LOGS}/train_comma/{{system}}/seed-{{seed}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(12_000),
        runtime=minutes(lambda w, input: 5 * guess.megabytes([input.dataset])),
    params:
        run=lambda w: comma.run(w.system),
        precision=settings.compute.precision,
        version=1,
    script:
        "../scripts/train_comma.py"


rule score_retrieval:
    input:
        model=rules.train_comma.output.model,
        dataset=lambda w: f"{WORK}/datasets/{comma.systems[w.system].corpus}",
        clips=lambda w: f"{WORK}/clips/{'/'.join(comma.features(w.system))}",
        stores=lambda w: stores(*comma.features(w.system)),
    output:
        f"{CLIP_RUN}/scores/retrieval.json",
    log:
        f"{LOGS}/score_retrieval/{{system}}/seed-{{seed}}.log",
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


rule fetch_segments:
    input:
        annotations=lambda w: paths(comma.annotations(w.benchmark)),
    output:
        f"{WORK}/segments/{{benchmark}}/fetched.json",
    log:
        f"{LOGS}/fetch_segments/{{benchmark}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        folder=lambda w: study.path(comma.benchmarks[w.benchmark].videos),
        origin=lambda w: comma.benchmarks[w.benchmark].fetch.model_dump(include={"origin", "address", "page"}),
    script:
        "../scripts/fetch_segments.py"


rule catalogue_segments:
    input:
        annotations=lambda w: paths(comma.annotations(w.benchmark)),
        videos=lambda w: (
            expand(rules.fetch_segments.output, **w)
            if comma.benchmarks[w.benchmark].fetch
            else watched([comma.benchmarks[w.benchmark].videos])
        ),
    output:
        f"{WORK}/segments/{{benchmark}}/catalogue.json",
    log:
        f"{LOGS}/catalogue_segments/{{benchmark}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 30),
    params:
        folder=lambda w: study.path(comma.benchmarks[w.benchmark].videos),
        files=lambda w: text_digests([comma.benchmarks[w.benchmark].videos]),
        min_coverage=lambda w: comma.benchmarks[w.benchmark].min_coverage,
    script:
        "../scripts/catalogue_segments.py"


rule encode_segments:
    input:
        annotations=lambda w: paths(comma.annotations(w.benchmark)),
        catalogue=rules.catalogue_segments.output[0],
        weights=lambda w: paths(study.encoder_files(w.encoder).values()),
    output:
        directory(f"{WORK}/segments/{{benchmark}}/encoded/{{encoder}}"),
    log:
        f"{LOGS}/encode_segments/{{benchmark}}/{{encoder}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 120),
    params:
        folder=lambda w: study.path(comma.benchmarks[w.benchmark].videos),
        encoder=lambda w: study.encoder(w.encoder),
        short_side=settings.video.short_side,
        precision=settings.compute.precision,
        version=1,
    script:
        "../scripts/encode_segments.py"


rule score_pointing:
    input:
        model=rules.train_comma.output.model,
        annotations=lambda w: paths(comma.annotations(w.benchmark)),
        encoded=lambda w: f"{WORK}/segments/{w.benchmark}/encoded/{comma.systems[w.system].encoder}",
    output:
        f"{CLIP_RUN}/scores/{{benchmark}}.json",
    log:
        f"{LOGS}/score_pointing/{{system}}/seed-{{seed}}/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=one_of(comma.benchmarks),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 15),
    params:
        rollout=comma.settings.rollout,
    script:
        "../scripts/score_pointing.py"


rule draw_heat_maps:
    input:
        model=lambda w: f"{GROUNDED}/{comma.shown_run(w.picture)}/comma.json",
        grammar=lambda w: [f"{RESULTS}/runs/{run}/grammar.json" for run in comma.grammar_runs(w.picture)],
        narrations=lambda w: (
            paths(comma.annotations(benchmark))
            if (benchmark := comma.pictures[w.picture].benchmark)
            else [f"{WORK}/datasets/{comma.shown(w.picture).corpus}"]
        ),
        catalogues=lambda w: (
            expand(rules.catalogue_segments.output, benchmark=benchmark)
            if (benchmark := comma.pictures[w.picture].benchmark)
            else catalogues(comma.shown(w.picture))
        ),
    output:
        report(f"{RESULTS}/figures/{{picture}}.png", "captions/heat.rst", "Figures"),
    log:
        f"{LOGS}/draw_heat_maps/{{picture}}.log",
    wildcard_constraints:
        picture=one_of(comma.pictures),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 15),
    params:
        picture=lambda w: comma.pictures[w.picture].model_dump(),
        folder=lambda w: study.path(comma.shown_videos(w.picture)),
        held_out=lambda w: comma.shown(w.picture).held_out,
        rollout=comma.settings.rollout,
        note=lambda w: comma.note(w.picture),
    script:
        "../scripts/draw_heat_maps.py"


rule extract_regions:
    input:
        lists=lambda w: paths(comma.entities()[1:]),
        source=lambda w: watched([comma.flickr.regions.supplied or comma.flickr.regions.images]),
        weights=lambda w: paths(comma.local(comma.flickr.regions.detector)),
    output:
        directory(f"{WORK}/flickr30k/regions"),
    log:
        f"{LOGS}/extract_regions.log",
    conda:
        # DETR's published config builds its backbone with timm.
        lambda w: "../envs/video.yaml" if comma.flickr.regions.detector else "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 120),
    params:
        detector=lambda w: (name := comma.flickr.regions.detector) and study.model(name),
        regions=lambda w: comma.flickr.regions.count,
        files=lambda w: text_digests([comma.flickr.regions.supplied or comma.flickr.regions.images]),
        version=1,
    script:
        "../scripts/extract_regions.py"


rule encode_captions:
    input:
        entities=lambda w: paths(comma.entities()),
        tagger=lambda w: study.path(comma.flickr.captions.tagger),
        weights=lambda w: paths(comma.local(comma.flickr.captions.weights)),
    output:
        directory(f"{WORK}/flickr30k/captions"),
    log:
        f"{LOGS}/encode_captions.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: 240),
    params:
        weights=lambda w: study.model(comma.flickr.captions.weights),
        nouns=lambda w: comma.flickr.captions.model_dump(include={"candidates", "negatives"}),
        precision=settings.compute.precision,
        version=1,
    script:
        "../scripts/encode_captions.py"


rule train_phrases:
    input:
        captions=rules.encode_captions.output[0],
        regions=rules.extract_regions.output[0],
    output:
        model=f"{PHRASE_RUN}/comma.json",
        weights=f"{PHRASE_RUN}/comma.safetensors",
        record=f"{PHRASE_RUN}/run.json",
    log:
        f"{LOGS}/train_phrases/{{system}}/seed-{{seed}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: 480),
    params:
        run=lambda w: comma.phrase_run(w.system),
        precision=settings.compute.precision,
        version=1,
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


# A report on what has finished starts no grounding job.
GROUNDING_PICTURES = [] if REPORT_ONLY else expand(rules.draw_heat_maps.output, picture=comma.pictures)
GROUNDING_FILES = []

for target in [] if REPORT_ONLY else [*comma.tables, *comma.pictures]:
    maker = rules.write_grounding_table if target in comma.tables else rules.draw_heat_maps
    # As in `lineage`, asking for each file on the way reruns a job that has failed.
    files = [
        *expand(maker.output, table=target, picture=target),
        *(f"{GROUNDED}/{file}" for file in comma.results(target)),
        *(f"{WORK}/{file}" for file in comma.caches(target)),
        *(
            file
            for name in comma.trained(target)
            for file in prepared(comma.systems[name].corpus, (comma.systems[name].encoder,))
        ),
    ]
    GROUNDING_FILES += files

    rule:
        name:
            target
        input:
            files,
        localrule: True
