# Tables and figures. Each depends only on the runs that it shows, and its name is a target.

if not settings.redraw:

    rule collect_runs:
        input:
            summaries(study.runs),
        output:
            f"{RESULTS}/runs.csv",
        log:
            f"{LOGS}/collect_runs.log",
        conda:
            "../envs/core.yaml"
        script:
            "../scripts/collect_runs.py"


rule summarise_corpus:
    input:
        reports=lambda w: shards(rules.harvest.output.report, w.corpus),
        catalogues=catalogues,
        dataset=rules.build_dataset.output[0],
        punctuator=trained_punctuator,
    output:
        f"{RESULTS}/corpora/{{corpus}}.csv",
    log:
        f"{LOGS}/summarise_corpus/{{corpus}}.log",
    conda:
        "../envs/core.yaml"
    script:
        "../scripts/summarise_corpus.py"


rule write_table:
    input:
        lambda w: rows_of(study.tables[w.table]),
    output:
        multiext(f"{RESULTS}/tables/{{table}}", ".csv", ".md", ".tex"),
    log:
        f"{LOGS}/write_table/{{table}}.log",
    wildcard_constraints:
        table=one_of(study.tables),
    conda:
        "../envs/core.yaml"
    params:
        table=lambda w: study.tables[w.table].model_dump(),
    script:
        "../scripts/write_table.py"


rule draw_figure:
    input:
        lambda w: rows_of(study.figures[w.figure]),
    output:
        multiext(f"{RESULTS}/figures/{{figure}}", ".png", ".pdf"),
    log:
        f"{LOGS}/draw_figure/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(study.figures),
    conda:
        "../envs/core.yaml"
    params:
        figure=lambda w: study.figures[w.figure].model_dump(),
    script:
        "../scripts/draw_figure.py"


for target in [*study.tables, *study.figures]:

    rule:
        name:
            target
        input:
            files_of(target),
