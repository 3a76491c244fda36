# One job for each system, training set and seed.

RUN = "{system}/{corpus}/{scale}/seed-{seed}"
TEACHER_FILES = ["teacher.json", "marginals.npy", "grammar.json", "grammar.safetensors"]
BORROWERS = [name for name, system in settings.systems.items() if system.grammar_of]


rule train_teacher:
    """A grammar that votes in the recipe `best`. `kind` is a digest of its settings."""
    input:
        dataset=rules.build_dataset.output[0],
    output:
        [f"{WORK}/teachers/{{corpus}}/{{scale}}/{{kind}}/seed-{{seed}}/{name}" for name in TEACHER_FILES],
    log:
        f"{LOGS}/train_teacher/{{corpus}}/{{scale}}/{{kind}}/seed-{{seed}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(
            lambda w, input: guess.training_minutes("c-pcfg", study.size(w.corpus, w.scale), 1, input.dataset)
        ),
    params:
        training=lambda w: study.teacher_training(w.corpus, w.kind).model_dump(),
        sentences=lambda w: study.size(w.corpus, w.scale),
        language=lambda w: corpus_of(w).harvest.language,
        precision=settings.compute.precision,
        version=1,
    script:
        "../scripts/train_teacher.py"


rule train:
    """The checkpoint lies beside these outputs but is not one of them, so Snakemake leaves it for the retry."""
    input:
        dataset=rules.build_dataset.output[0],
        clips=lambda w: expand(rules.index_clips.output, corpus=w.corpus, encoder=experts(w)),
        stores=lambda w: [shard for name in experts(w) for shard in stores(w.corpus, name)],
        phrases=phrase_table,
        weights=lambda w: paths(study.matcher_files(w.system)),
        teachers=lambda w: expand(
            f"{WORK}/teachers/{{folder}}/{{file}}",
            folder=study.teachers(w.system, w.corpus, w.scale),
            file=TEACHER_FILES,
        ),
    output:
        grammar=f"{RESULTS}/runs/{RUN}/grammar.json",
        weights=f"{RESULTS}/runs/{RUN}/grammar.safetensors",
        record=f"{RESULTS}/runs/{RUN}/run.json",
    log:
        f"{LOGS}/train/{RUN}.log",
    wildcard_constraints:
        system=one_of(name for name in settings.systems if name not in BORROWERS),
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


rule borrow_grammar:
    """A system that differs from another only in its decoding."""
    input:
        lambda w: expand(rules.train.output, **dict(w, system=settings.systems[w.system].grammar_of)),
    output:
        [f"{RESULTS}/runs/{RUN}/{name}" for name in ("grammar.json", "grammar.safetensors", "run.json")],
    log:
        f"{LOGS}/borrow_grammar/{RUN}.log",
    wildcard_constraints:
        system=one_of(BORROWERS),
    localrule: True
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/borrow_grammar.py"
