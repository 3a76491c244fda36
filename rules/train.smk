# One job for each system, training set and seed.

from vidgram.study.steps import RUN_FILES, TEACHER_FILES

RUN = "{system}/{corpus}/{scale}/seed-{seed}"
BORROWERS = [name for name, system in settings.systems.items() if system.grammar_of]


rule train_teacher:
    """A grammar that votes in the recipe `best`. `kind` is a digest of its settings."""
    input:
        needs(steps.train_teacher),
    output:
        done(f"{WORK}/teachers/{{corpus}}/{{scale}}/{{kind}}/seed-{{seed}}/{name}" for name in TEACHER_FILES),
    log:
        f"{LOGS}/train_teacher/{{corpus}}/{{scale}}/{{kind}}/seed-{{seed}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000),
        runtime=minutes(lambda w, input: planning.training_minutes(steps, w.corpus, w.scale)),
    params:
        step=defined_by(steps.train_teacher),
    script:
        "../scripts/train_teacher.py"


rule train:
    input:
        needs(steps.train),
    output:
        grammar=done(f"{RESULTS}/runs/{RUN}/grammar.json"),
        weights=done(f"{RESULTS}/runs/{RUN}/grammar.safetensors"),
        record=done(f"{RESULTS}/runs/{RUN}/run.json"),
    log:
        f"{LOGS}/train/{RUN}.log",
    wildcard_constraints:
        system=one_of(name for name in settings.systems if name not in BORROWERS),
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(6000, lambda w: 1000 * len(settings.experts(w.system, w.corpus))),
        runtime=minutes(lambda w, input: planning.training_minutes(steps, w.corpus, w.scale, w.system)),
    params:
        step=defined_by(steps.train),
    script:
        "../scripts/train.py"


rule borrow_grammar:
    """A system that differs from another only in its decoding."""
    input:
        needs(steps.borrow_grammar),
    output:
        done(f"{RESULTS}/runs/{RUN}/{name}" for name in RUN_FILES),
    log:
        f"{LOGS}/borrow_grammar/{RUN}.log",
    wildcard_constraints:
        system=one_of(BORROWERS),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        step=defined_by(steps.borrow_grammar),
    script:
        "../scripts/borrow_grammar.py"
