# Parsing and scoring are jobs of their own, so neither a decoder nor a convention ever retrains.

from vidgram.evaluation.baselines import BASELINES


rule parse:
    input:
        grammar=done(f"{RESULTS}/runs/{RUN}/grammar.json"),
        references=done(f"{WORK}/references/{{benchmark}}.trees"),
    output:
        f"{RESULTS}/runs/{RUN}/{{benchmark}}.trees",
    log:
        f"{LOGS}/parse/{RUN}/{{benchmark}}.log",
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(3000),
        runtime=minutes(lambda w, input: 3 * guess.megabytes([steps.references(w.benchmark).path])),
    params:
        decoding=lambda w: study.decoding(w.system, w.corpus),
        family=lambda w: family(w.system, w.corpus),
        precision=settings.compute.precision,
    script:
        "../scripts/parse.py"


rule parse_baseline:
    input:
        references=done(f"{WORK}/references/{{benchmark}}.trees"),
    output:
        f"{RESULTS}/runs/{{baseline}}/seed-{{seed}}/{{benchmark}}.trees",
    log:
        f"{LOGS}/parse/{{baseline}}/seed-{{seed}}/{{benchmark}}.log",
    wildcard_constraints:
        baseline=one_of(BASELINES),
    localrule: True
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/parse_baseline.py"


rule score_run:
    input:
        references=lambda w: done(f"{WORK}/references/{name}.trees" for name in study.benchmarks[w.run]),
        predictions=lambda w: expand(f"{RESULTS}/runs/{w.run}/{{name}}.trees", name=study.benchmarks[w.run]),
        record=lambda w: [done(f"{RESULTS}/runs/{w.run}/run.json")] if study.runs[w.run].corpus else [],
    output:
        f"{RESULTS}/runs/{{run}}/summary.csv",
    log:
        f"{LOGS}/score_run/{{run}}.log",
    wildcard_constraints:
        run=one_of(study.runs),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        description=lambda w: study.describe(study.runs[w.run]),
        benchmarks=lambda w: {
            name: settings.benchmarks[name].model_dump(include={"label", "references"})
            for name in study.benchmarks[w.run]
        },
        convention=settings.convention,
    script:
        "../scripts/score_run.py"
