# Parsing and scoring are jobs of their own, so neither a decoder nor a convention ever retrains.

from vidgram.reruns.ledger import results

# A grammar parses all of its benchmarks in one job. A rule's outputs are fixed, so each set of benchmarks has a rule:
# parse, parse_2 and so on. The last gives trees that no experiment asks for, when the user names their path.
PARSERS = {
    f"parse_{number}" if number > 1 else "parse": (benchmarks, one_of(runs), "{run}")
    for number, (benchmarks, runs) in enumerate(planning.parsed_together(study), 1)
} | {"parse_unplanned": (["{benchmark}"], r"([^/]+/){3}seed-\d+", "{run}/{benchmark}")}

for parser, (benchmarks, pattern, log_name) in PARSERS.items():

    rule:
        name:
            parser
        input:
            grammar=done(f"{RESULTS}/runs/{{run}}/grammar.json"),
            references=done(f"{WORK}/references/{name}.trees" for name in benchmarks),
        output:
            [f"{RESULTS}/runs/{{run}}/{name}.trees" for name in benchmarks],
        log:
            f"{LOGS}/parse/{log_name}.log",
        wildcard_constraints:
            run=pattern,
        conda:
            "../envs/core.yaml"
        threads: settings.threads
        resources:
            mem_mb=memory(3000),
            runtime=minutes(lambda w, input: 3 * guess.megabytes(results(input).references)),
        params:
            decoding=lambda w: study.decoding(*w.run.split("/")[:2]),
            family=lambda w: family(*w.run.split("/")[:2]),
            precision=settings.compute.precision,
        script:
            "../scripts/parse.py"


workflow.ruleorder(*PARSERS)


rule parse_baseline:
    input:
        references=done(f"{WORK}/references/{{benchmark}}.trees"),
    output:
        f"{RESULTS}/runs/{{baseline}}/seed-{{seed}}/{{benchmark}}.trees",
    log:
        f"{LOGS}/parse/{{baseline}}/seed-{{seed}}/{{benchmark}}.log",
    wildcard_constraints:
        baseline=one_of(settings.baselines),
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
        benchmarks=lambda w: {name: study.describe_benchmark(name) for name in study.benchmarks[w.run]},
        convention=settings.convention,
        version=3,
    script:
        "../scripts/score_run.py"
