# Parsing and scoring are jobs of their own, so neither a decoder nor a convention ever retrains.

# A grammar parses all of its benchmarks in one job. A rule's outputs are fixed, so each set of benchmarks has a rule:
# parse, parse_2 and so on. The last gives trees that no experiment asks for, when the user names their path.
PARSERS = {
    f"parse_{number}" if number > 1 else "parse": (benchmarks, one_of(runs), "{run}")
    for number, (benchmarks, runs) in enumerate(planning.parsed_together(study), 1)
} | {"parse_unplanned": (["{benchmark}"], r"([^/]+/){3}seed-\d+", "{run}/{benchmark}")}
engine.treat_as_one(list(dict.fromkeys(["parse", *PARSERS])))
ALONE = [folder for folder, run in study.runs.items() if run.corpus and not study.has_grammar(run)]

for parser, (benchmarks, pattern, log_name) in PARSERS.items():

    rule:
        name:
            parser
        input:
            grammar=f"{RESULTS}/runs/{{run}}/grammar.json",
            weights=f"{RESULTS}/runs/{{run}}/grammar.safetensors",
            references=[f"{WORK}/references/{name}.trees" for name in benchmarks],
        output:
            [f"{RESULTS}/runs/{{run}}/{name}.trees" for name in benchmarks],
        log:
            f"{LOGS}/parse/{log_name}.log",
        benchmark:
            f"{LOGS}/parse/{log_name}.benchmark.tsv"
        wildcard_constraints:
            run=pattern,
        conda:
            "../envs/core.yaml"
        threads: settings.threads
        resources:
            mem_mb=memory(3000),
            runtime=minutes(lambda w, input: 3 * guess.megabytes(input.references)),
        params:
            decoding=lambda w: study.decoding(*w.run.split("/")[:2]),
            family=lambda w: family(*w.run.split("/")[:2]),
            precision=settings.compute.precision,
        script:
            "../scripts/parse.py"


rule copy_teacher_trees:
    input:
        f"{WORK}/teachers-alone/{{run}}",
    output:
        f"{RESULTS}/runs/{{run}}/{{benchmark}}.trees",
    log:
        f"{LOGS}/copy_teacher_trees/{{run}}/{{benchmark}}.log",
    wildcard_constraints:
        run=one_of(ALONE),
    localrule: True
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/copy_teacher_trees.py"


workflow.ruleorder("copy_teacher_trees", *PARSERS)


rule parse_baseline:
    input:
        references=f"{WORK}/references/{{benchmark}}.trees",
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
        references=lambda w: [f"{WORK}/references/{name}.trees" for name in study.benchmarks[w.run]],
        predictions=lambda w: expand(f"{RESULTS}/runs/{w.run}/{{name}}.trees", name=study.benchmarks[w.run]),
        record=lambda w: planning.record_of(steps, study.runs[w.run]),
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
        dataset=lambda w: f"{WORK}/datasets/{study.runs[w.run].corpus}",
        version=4,
    script:
        "../scripts/score_run.py"
