# A benchmark's reference trees: the user's file, a treebank's split, the package's brackets, or Benepar's parses.


rule copy_references:
    """Read the user's reference trees, and write them one a line, with the words that are scored."""
    input:
        needs(steps.copy_references),
    output:
        f"{WORK}/references/{{benchmark}}.trees",
    log:
        f"{LOGS}/copy_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=made_by("copy_references"),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.copy_references),
    script:
        "../scripts/copy_references.py"


rule hold_out_references:
    """Read a treebank's split, and write its test or development trees as references."""
    input:
        needs(steps.hold_out_references),
    output:
        f"{WORK}/references/{{benchmark}}.trees",
    log:
        f"{LOGS}/hold_out_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=made_by("hold_out_references"),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.hold_out_references),
    script:
        "../scripts/hold_out_references.py"


rule read_captions:
    """Read a benchmark's captions, and write them as sentences."""
    input:
        needs(steps.read_captions),
    output:
        f"{WORK}/references/{{benchmark}}.jsonl",
    log:
        f"{LOGS}/read_captions/{{benchmark}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.read_captions),
    script:
        "../scripts/read_captions.py"


rule join_references:
    """Read a benchmark's sentences, and put the package's brackets on them."""
    input:
        needs(steps.join_references),
    output:
        f"{WORK}/references/{{benchmark}}.trees",
    log:
        f"{LOGS}/join_references/{{benchmark}}.log",
    wildcard_constraints:
        benchmark=made_by("join_references"),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.join_references),
    script:
        "../scripts/join_references.py"


rule parse_references:
    """Read a benchmark's sentences, and write Benepar's trees."""
    input:
        needs(steps.parse_references),
    output:
        f"{WORK}/references/{{benchmark}}.trees",
    log:
        f"{LOGS}/parse_references/{{benchmark}}.log",
    benchmark:
        f"{LOGS}/parse_references/{{benchmark}}.benchmark.tsv"
    wildcard_constraints:
        benchmark=made_by("parse_references"),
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
