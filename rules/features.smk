# Videos -> shards of features -> the rows of each sentence.


rule choose_videos:
    input:
        lambda w: shards(f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.jsonl", w.corpus),
    output:
        f"{WORK}/wanted/{{corpus}}.json",
    log:
        f"{LOGS}/choose_videos/{{corpus}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=by_size(0.01),
    params:
        max_sentences=lambda w: study.max_sentences(w.corpus),
        min_coverage=lambda w: study.max_sentences(w.corpus) and corpus_of(w).min_coverage,
    script:
        "../scripts/choose_videos.py"


rule catalogue_videos:
    input:
        wanted=rules.choose_videos.output[0],
        videos=video_files,
        supplied=lambda w: [supplied_file(w.corpus, name) for name in first_supplied(w)],
    output:
        f"{WORK}/catalogues/{{corpus}}/shard-{{shard}}.json",
    log:
        f"{LOGS}/catalogue_videos/{{corpus}}/shard-{{shard}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=lambda w, input, attempt: guess.grown(2000 + min(guess.megabytes(input.supplied), 30_000), attempt),
        runtime=minutes(lambda w, input: 2000 * guess.megabytes([input.wanted]) / corpus_of(w).shards),
    params:
        folder=lambda w: corpus_of(w).videos and study.path(corpus_of(w).videos),
        files=videos_digest,
        supplied=lambda w: [supplied_settings(w.corpus, name) for name in first_supplied(w)],
    script:
        "../scripts/catalogue_videos.py"


rule extract_features:
    """Decode each video of a shard once for a group of encoders that share a frame rate."""
    input:
        catalogue=rules.catalogue_videos.output[0],
        # Only so that no GPU is spent on a corpus that is below its floor of coverage.
        dataset=ancient(f"{WORK}/datasets/{{corpus}}"),
        weights=lambda w: paths(file for name in w.group.split("+") for file in study.encoder_files(name).values()),
    output:
        directory(f"{WORK}/features/{{corpus}}/{{group}}/shard-{{shard}}"),
    log:
        f"{LOGS}/extract_features/{{corpus}}/{{group}}/shard-{{shard}}.log",
    conda:
        feature_environment
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(lambda w, input: guess.extraction_minutes(input.catalogue, len(w.group.split("+")))),
    params:
        folder=lambda w: study.path(corpus_of(w).videos),
        encoders=lambda w: {name: study.encoder(name) for name in w.group.split("+")},
        short_side=settings.video.short_side,
        precision=settings.compute.precision,
        version=1,
    script:
        "../scripts/extract_features.py"


rule import_features:
    input:
        catalogue=rules.catalogue_videos.output[0],
        source=lambda w: supplied_file(w.corpus, w.encoder),
    output:
        directory(f"{WORK}/supplied/{{corpus}}/{{encoder}}/shard-{{shard}}"),
    log:
        f"{LOGS}/import_features/{{corpus}}/{{encoder}}/shard-{{shard}}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=lambda w, input, attempt: guess.grown(2000 + min(guess.megabytes([input.source]), 30_000), attempt),
        runtime=minutes(lambda w, input: 100 * guess.megabytes([input.catalogue])),
    params:
        settings=lambda w: supplied_settings(w.corpus, w.encoder),
    script:
        "../scripts/import_features.py"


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
    resources:
        mem_mb=memory(2000),
        runtime=by_size(0.005),
    script:
        "../scripts/index_clips.py"


rule encode_phrases:
    """Run a frozen span encoder on each distinct short span of a scale once, for all its seeds."""
    input:
        dataset=rules.build_dataset.output[0],
        weights=lambda w: paths(filter(study.is_local, [settings.span_encoders[w.encoder].weights])),
    output:
        directory(f"{WORK}/phrases/{{corpus}}/{{scale}}/{{encoder}}"),
    log:
        f"{LOGS}/encode_phrases/{{corpus}}/{{scale}}/{{encoder}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(4000, per_input_mb=30),
        runtime=by_size(0.5),
    params:
        weights=lambda w: study.model(settings.span_encoders[w.encoder].weights),
        sentences=lambda w: study.size(w.corpus, w.scale),
        precision=settings.compute.precision,
    script:
        "../scripts/encode_phrases.py"
