# Rebuilds the English punctuator that comes with the package: see docs/punctuation.md.

from vidgram.punctuators.settings import SOURCES, ReaderTraining

PUNCTUATED = [study.path(source.path) for name in SOURCES for source in study.sources.values() if source.name == name]


rule gather_punctuated_text:
    input:
        asking_for(*PUNCTUATED),
    output:
        f"{WORK}/english-punctuator/examples.jsonl",
    log:
        f"{LOGS}/gather_punctuated_text.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 10),
    params:
        files=lambda w: PUNCTUATED,
    script:
        "../scripts/gather_punctuated_text.py"


rule train_english_reader:
    input:
        rules.gather_punctuated_text.output,
    output:
        directory(f"{WORK}/english-punctuator/reader"),
    log:
        f"{LOGS}/train_english_reader.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 120),
    params:
        training=ReaderTraining().model_dump(),
    script:
        "../scripts/train_english_reader.py"


rule english_punctuator:
    input:
        examples=rules.gather_punctuated_text.output[0],
        reader=rules.train_english_reader.output[0],
    output:
        directory(f"{RESULTS}/english-weights"),
    log:
        f"{LOGS}/english_punctuator.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(4000),
        runtime=minutes(lambda w, input: 30),
    script:
        "../scripts/english_punctuator.py"
