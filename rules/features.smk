# Videos -> shards of features -> the rows of each sentence.


rule catalogue_videos:
    input:
        sentences=rules.harvest.output.sentences,
        videos=lambda w: study.path(corpus_of(w).videos),
    output:
        f"{WORK}/catalogues/{{corpus}}/shard-{{shard}}.json",
    log:
        f"{LOGS}/catalogue_videos/{{corpus}}/shard-{{shard}}.log",
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/catalogue_videos.py"


rule extract_features:
    """Decode each video of a shard once for a group of encoders that share a frame rate."""
    input:
        catalogue=rules.catalogue_videos.output[0],
        videos=lambda w: study.path(corpus_of(w).videos),
    output:
        directory(f"{WORK}/features/{{corpus}}/{{group}}/shard-{{shard}}"),
    log:
        f"{LOGS}/extract_features/{{corpus}}/{{group}}/shard-{{shard}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    params:
        encoders=lambda w: {name: study.encoder(name) for name in w.group.split("+")},
        short_side=settings.video.short_side,
        version=1,
    script:
        "../scripts/extract_features.py"


rule index_clips:
    input:
        dataset=rules.build_dataset.output[0],
        stores=lambda w: stores(w.corpus, w.encoder),
    output:
        directory(f"{WORK}/clips/{{corpus}}/{{encoder}}"),
    log:
        f"{LOGS}/index_clips/{{corpus}}/{{encoder}}.log",
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/index_clips.py"


rule encode_phrases:
    """Run a frozen span encoder on each distinct short span once, for all seeds and scales."""
    input:
        dataset=rules.build_dataset.output[0],
    output:
        directory(f"{WORK}/phrases/{{corpus}}/{{encoder}}"),
    log:
        f"{LOGS}/encode_phrases/{{corpus}}/{{encoder}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    params:
        weights=lambda w: study.model(settings.span_encoders[w.encoder].weights),
    script:
        "../scripts/encode_phrases.py"
