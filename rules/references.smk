# A benchmark's reference trees: from a file that the user supplies, or from Benepar.


rule copy_references:
    input:
        lambda w: reference_files(settings.benchmarks[w.benchmark].trees),
    output:
        f"{WORK}/references/{{benchmark}}.trees",
    log:
        f"{LOGS}/copy_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=one_of(name for name, entry in settings.benchmarks.items() if entry.trees),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        normalise=lambda w: settings.benchmarks[w.benchmark].normalise,
    script:
        "../scripts/copy_references.py"


rule read_captions:
    input:
        lambda w: captions_file(settings.benchmarks[w.benchmark].captions),
    output:
        f"{WORK}/references/{{benchmark}}.jsonl",
    log:
        f"{LOGS}/read_captions/{{benchmark}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        captions=lambda w: settings.benchmarks[w.benchmark].captions.model_dump(exclude={"file"}),
    script:
        "../scripts/read_captions.py"


rule parse_references:
    input:
        sentences=rules.read_captions.output[0],
        model=lambda w: unpacked(settings.benchmarks[w.benchmark].benepar, "model"),
    output:
        f"{WORK}/references/{{benchmark}}.trees",
    log:
        f"{LOGS}/parse_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=one_of(name for name, entry in settings.benchmarks.items() if not entry.trees),
    conda:
        "../envs/benepar.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 10 * guess.megabytes([input.sentences])),
    script:
        "../scripts/parse_references.py"
