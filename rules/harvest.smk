# Subtitles, transcripts or captions -> sentences -> one memory-mapped training set for all scales.


rule train_punctuator:
    input:
        lambda w: watched(settings.punctuators[w.punctuator].transcripts),
    output:
        directory(f"{WORK}/punctuators/{{punctuator}}"),
    log:
        f"{LOGS}/train_punctuator/{{punctuator}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: settings.punctuators[w.punctuator].training.steps / 100),
    params:
        files=lambda w: text_digests(settings.punctuators[w.punctuator].transcripts),
        harvest=lambda w: settings.punctuators[w.punctuator].harvest.model_dump(),
        training=lambda w: settings.punctuators[w.punctuator].training.model_dump(),
    script:
        "../scripts/train_punctuator.py"


rule harvest:
    input:
        text=lambda w: watched(corpus_of(w).text) or [captions_file(corpus_of(w).captions)],
        excluded=lambda w: paths([corpus_of(w).exclude_youcook2]),
        punctuator=trained_punctuator,
    output:
        sentences=f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.jsonl",
        report=f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.report.json",
    log:
        f"{LOGS}/harvest/{{corpus}}/shard-{{shard}}.log",
    wildcard_constraints:
        corpus=harvested_with(None),
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=by_size(0.1),
    params:
        corpus=harvest_settings,
        files=lambda w: text_digests(corpus_of(w).text),
        punctuator=punctuator_of,
        version=1,
    script:
        "../scripts/harvest.py"


# A rule of its own, so that a cluster's profile can give it a GPU.
use rule harvest as harvest_with_punctuator with:
    wildcard_constraints:
        corpus=harvested_with("punctuator"),
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=by_size(0.2),


# Transcripts are not outputs, so a retry or a change of settings hears no video twice.
use rule harvest as harvest_with_transcriber with:
    wildcard_constraints:
        corpus=harvested_with("transcriber"),
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: 240),


rule build_dataset:
    input:
        sentences=lambda w: shards(f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.jsonl", w.corpus),
        catalogues=catalogues,
    output:
        directory(f"{WORK}/datasets/{{corpus}}"),
    log:
        f"{LOGS}/build_dataset/{{corpus}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=by_size(0.02),
    params:
        max_words=lambda w: corpus_of(w).harvest.max_words,
        max_sentences=lambda w: study.max_sentences(w.corpus),
        min_coverage=lambda w: corpus_of(w).min_coverage,
        version=1,
    script:
        "../scripts/build_dataset.py"


rule summarise_corpus:
    input:
        reports=lambda w: shards(f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.report.json", w.corpus),
        catalogues=catalogues,
        dataset=rules.build_dataset.output[0],
        punctuator=trained_punctuator,
    output:
        report(f"{RESULTS}/corpora/{{corpus}}.csv", "captions/corpus.rst", "Corpora"),
    log:
        f"{LOGS}/summarise_corpus/{{corpus}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/summarise_corpus.py"
