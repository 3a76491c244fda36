# Tables and figures. Each depends only on the runs that it shows, and its name is a target.

if not settings.redraw:

    rule collect_runs:
        input:
            rows_of(study.runs),
        output:
            f"{RESULTS}/runs.csv",
        log:
            f"{LOGS}/collect_runs.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        script:
            "../scripts/collect_runs.py"


rule write_table:
    input:
        rows=lambda w: rows_of(study.shown_in(study.tables[w.table])),
        trees=lambda w: trees_of(
            study.shown_in(study.tables[w.table]) if "self_f1" in study.tables[w.table].metrics else []
        ),
    output:
        f"{RESULTS}/tables/{{table}}.csv",
        report(f"{RESULTS}/tables/{{table}}.md", "captions/table.rst", "Tables"),
        f"{RESULTS}/tables/{{table}}.tex",
    log:
        f"{LOGS}/write_table/{{table}}.log",
    wildcard_constraints:
        table=one_of(study.tables),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        table=lambda w: study.tables[w.table].model_dump(),
        version=2,
    script:
        "../scripts/write_table.py"


rule draw_figure:
    input:
        lambda w: rows_of(study.shown_in(study.figures[w.figure])),
    output:
        report(f"{RESULTS}/figures/{{figure}}.png", "captions/figure.rst", "Figures"),
        f"{RESULTS}/figures/{{figure}}.pdf",
    log:
        f"{LOGS}/draw_figure/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(study.figures),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        figure=lambda w: study.figures[w.figure].model_dump(),
        version=2,
    script:
        "../scripts/draw_figure.py"


rule draw_trees:
    input:
        references=lambda w: f"{WORK}/references/{study.tree_figures[w.figure].benchmark}.trees",
        rows=lambda w: rows_of(study.panels(study.tree_figures[w.figure])),
        predictions=lambda w: [
            f"{RESULTS}/runs/{run}/{study.tree_figures[w.figure].benchmark}.trees"
            for run in study.panels(study.tree_figures[w.figure])
        ],
    output:
        report(f"{RESULTS}/figures/{{figure}}.png", "captions/trees.rst", "Figures"),
        f"{RESULTS}/figures/{{figure}}.pdf",
    log:
        f"{LOGS}/draw_trees/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(study.tree_figures),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        figure=lambda w: study.tree_figures[w.figure].model_dump(),
    script:
        "../scripts/draw_trees.py"


if settings.comparison:

    rule write_comparison:
        input:
            rows_of(study.runs),
        output:
            f"{RESULTS}/comparison/numbers.csv",
            f"{RESULTS}/comparison/claims.csv",
            report(f"{RESULTS}/comparison/comparison.md", "captions/comparison.rst", "Tables"),
        log:
            f"{LOGS}/write_comparison.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            corpus=settings.comparison,
        script:
            "../scripts/write_comparison.py"


CONTRASTED = sorted({run for first, second, _ in study.contrasts for run in first + second})
DIFFERENCES = [f"{RESULTS}/tables/differences.{suffix}" for suffix in ("csv", "md", "tex")]
DIFFERENCES = DIFFERENCES if CONTRASTED and not settings.finished_only else []

if DIFFERENCES:

    rule differences:
        """The variance over sentences needs the trees themselves, which a redraw lacks."""
        input:
            rows=rows_of(CONTRASTED),
            trees=trees_of(CONTRASTED),
        output:
            DIFFERENCES[0],
            report(DIFFERENCES[1], "captions/differences.rst", "Tables"),
            DIFFERENCES[2],
            report(f"{RESULTS}/figures/differences.png", "captions/differences.rst", "Figures"),
            f"{RESULTS}/figures/differences.pdf",
        log:
            f"{LOGS}/differences.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            contrasts=study.contrasts,
            runs=lambda w: f"{RESULTS}/runs",
            references=lambda w: f"{WORK}/references",
        script:
            "../scripts/differences.py"


for target, (files, runs) in targets().items():

    rule:
        name:
            target
        input:
            files,
            trees_of(runs),
        localrule: True
