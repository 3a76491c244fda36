# One job for each system, training set and seed.

RUN = "{system}/{corpus}/{scale}/seed-{seed}"


rule train:
    """The checkpoint lies beside these outputs but is not one of them, so Snakemake leaves it for the retry."""
    input:
        dataset=rules.build_dataset.output[0],
        clips=lambda w: expand(rules.index_clips.output, corpus=w.corpus, encoder=experts(w)),
        stores=lambda w: [shard for name in experts(w) for shard in stores(w.corpus, name)],
        phrases=phrase_table,
        weights=lambda w: paths(study.matcher_files(w.system)),
    output:
        grammar=f"{RESULTS}/runs/{RUN}/grammar.json",
        weights=f"{RESULTS}/runs/{RUN}/grammar.safetensors",
        record=f"{RESULTS}/runs/{RUN}/run.json",
    log:
        f"{LOGS}/train/{RUN}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=lambda w, attempt: guess.grown(6000 + 1000 * len(experts(w)), attempt),
        runtime=minutes(training_minutes),
    params:
        training=lambda w: study.training(w.system, w.corpus).model_dump(),
        matcher=lambda w: (matcher := study.matcher(w.system)) and matcher.model_dump(),
        experts=experts,
        stores=lambda w: [stores(w.corpus, name) for name in experts(w)],
        sentences=lambda w: study.size(w.corpus, w.scale),
        language=lambda w: corpus_of(w).harvest.language,
        precision=settings.compute.precision,
        version=1,
    script:
        "../scripts/train.py"
