# Refits the weights of the cues that come with the package: see docs/models.md.

DEPENDENCY_TREES = [study.path(source.path) for source in study.sources.values() if source.name.startswith("ud-")]


rule cue_weights:
    input:
        downloads(*DEPENDENCY_TREES),
    output:
        f"{RESULTS}/cue_weights.tsv",
    log:
        f"{LOGS}/cue_weights.log",
    benchmark:
        f"{LOGS}/cue_weights.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 10),
    params:
        files=lambda w: DEPENDENCY_TREES,
    script:
        "../scripts/cue_weights.py"
