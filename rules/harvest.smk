# Subtitles, transcripts or captions -> sentences -> one memory-mapped training set for all scales.

from vidgram.example.settings import BENCHMARKS


rule generate_example:
    output:
        directory(expand(f"{SYNTHETIC}/{{part}}", part=["subtitles", "transcripts", "videos"])),
        expand(f"{SYNTHETIC}/references/{{name}}.trees", name=BENCHMARKS),
    log:
        "logs/generate_example.log",
    conda:
        "../envs/core.yaml"
    params:
        settings=settings.example.model_dump(),
    script:
        "../scripts/generate_example.py"


rule train_punctuator:
    input:
        lambda w: map(study.path, settings.punctuators[w.punctuator].transcripts),
    output:
        directory(f"{WORK}/punctuators/{{punctuator}}"),
    log:
        f"{LOGS}/train_punctuator/{{punctuator}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    params:
        harvest=lambda w: settings.punctuators[w.punctuator].harvest.model_dump(),
        training=lambda w: settings.punctuators[w.punctuator].training.model_dump(),
    script:
        "../scripts/train_punctuator.py"


rule harvest:
    input:
        text=lambda w: map(study.path, corpus_of(w).text or [corpus_of(w).captions.file]),
        punctuator=trained_punctuator,
    output:
        sentences=f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.jsonl",
        report=f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.report.json",
    log:
        f"{LOGS}/harvest/{{corpus}}/shard-{{shard}}.log",
    conda:
        "../envs/core.yaml"
    threads: lambda w: settings.threads if corpus_of(w).punctuator else 1
    params:
        corpus=lambda w: corpus_of(w).model_dump(include={"harvest", "captions", "share", "shards"}),
        punctuator=punctuator_of,
        version=1,
    script:
        "../scripts/harvest.py"


rule build_dataset:
    input:
        sentences=lambda w: shards(rules.harvest.output.sentences, w.corpus),
        catalogues=catalogues,
    output:
        directory(f"{WORK}/datasets/{{corpus}}"),
    log:
        f"{LOGS}/build_dataset/{{corpus}}.log",
    conda:
        "../envs/core.yaml"
    params:
        max_words=lambda w: corpus_of(w).harvest.max_words,
        max_sentences=lambda w: corpus_of(w).max_sentences,
        min_coverage=lambda w: corpus_of(w).min_coverage,
        version=1,
    script:
        "../scripts/build_dataset.py"
