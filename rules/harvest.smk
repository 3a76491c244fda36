# Subtitles, transcripts, captions or a treebank -> sentences -> one memory-mapped training set for all scales.


rule split_treebank:
    """Read a treebank, and write its test trees, its development trees and the other sentences' words."""
    input:
        needs(steps.split_treebank),
    output:
        directory(f"{WORK}/treebanks/{{treebank}}"),
    log:
        f"{LOGS}/split_treebank/{{treebank}}.log",
    benchmark:
        f"{LOGS}/split_treebank/{{treebank}}.benchmark.tsv"
    wildcard_constraints:
        treebank=one_of(settings.treebanks),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 0.2 * read_by(steps.split_treebank, w, "trees", "words_only")),
    params:
        step=defined_by(steps.split_treebank),
    script:
        "../scripts/split_treebank.py"


rule harvest:
    """Read one shard of a corpus's text, and write its sentences with a report of what was dropped."""
    input:
        needs(steps.harvest),
    output:
        sentences=f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.jsonl",
        report=f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.report.json",
    log:
        f"{LOGS}/harvest/{{corpus}}/shard-{{shard}}.log",
    benchmark:
        f"{LOGS}/harvest/{{corpus}}/shard-{{shard}}.benchmark.tsv"
    wildcard_constraints:
        corpus=one_of(planning.harvested_with(study, None)),
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        # Text without punctuation goes through the package's own punctuator.
        mem_mb=memory(3000),
        runtime=minutes(lambda w, input: 0.5 * read_by(steps.harvest, w, "text", "captions")),
    params:
        step=defined_by(steps.harvest),
    script:
        "../scripts/harvest.py"


# A rule of its own, so that a cluster's profile can give it a GPU.
use rule harvest as harvest_with_punctuator with:
    wildcard_constraints:
        corpus=one_of(planning.harvested_with(study, "punctuator")),
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: 0.2 * read_by(steps.harvest, w, "text", "captions")),


# Transcripts are not outputs, so a retry or a change of settings hears no video twice.
use rule harvest as harvest_with_transcriber with:
    wildcard_constraints:
        corpus=one_of(planning.harvested_with(study, "transcriber")),
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: 240),


rule build_dataset:
    """Read a corpus's sentences and catalogues, and write the arrays that training reads."""
    input:
        needs(steps.build_dataset),
    output:
        directory(f"{WORK}/datasets/{{corpus}}"),
    log:
        f"{LOGS}/build_dataset/{{corpus}}.log",
    benchmark:
        f"{LOGS}/build_dataset/{{corpus}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 0.02 * read_by(steps.build_dataset, w, "sentences")),
    params:
        step=defined_by(steps.build_dataset),
    script:
        "../scripts/build_dataset.py"


rule summarise_corpus:
    input:
        reports=lambda w: [shard.outputs[1] for shard in steps.shards(steps.harvest, w.corpus)],
        catalogues=catalogues,
        dataset=rules.build_dataset.output[0],
    output:
        report(f"{RESULTS}/corpora/{{corpus}}.csv", "captions/corpus.rst", "Corpora"),
    log:
        f"{LOGS}/summarise_corpus/{{corpus}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/summarise_corpus.py"
