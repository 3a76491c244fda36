# A benchmark's reference trees: from a file that the user supplies, or from Benepar.


rule copy_references:
    input:
        needs(steps.copy_references),
    output:
        done(f"{WORK}/references/{{benchmark}}.trees"),
    log:
        f"{LOGS}/copy_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=one_of(name for name, entry in settings.benchmarks.items() if entry.trees),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.copy_references),
    script:
        "../scripts/copy_references.py"


rule read_captions:
    input:
        needs(steps.read_captions),
    output:
        done(f"{WORK}/references/{{benchmark}}.jsonl"),
    log:
        f"{LOGS}/read_captions/{{benchmark}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.read_captions),
    script:
        "../scripts/read_captions.py"


rule parse_references:
    input:
        needs(steps.parse_references),
    output:
        done(f"{WORK}/references/{{benchmark}}.trees"),
    log:
        f"{LOGS}/parse_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=one_of(name for name, entry in settings.benchmarks.items() if not entry.trees),
    conda:
        "../envs/benepar.yaml"
    container:
        image("benepar")
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 10 * read_by(steps.parse_references, w, "sentences")),
    params:
        step=defined_by(steps.parse_references),
    script:
        "../scripts/parse_references.py"
