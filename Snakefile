# vidgram: from subtitles and videos to grammars, tables and figures.
#
# A study writes to three folders of its own:
#   results/STUDY/   tables, figures, runs.csv, and runs/SYSTEM/CORPUS/SCALE/seed-N/
#   work/STUDY/      sentences, features and references
#   logs/STUDY/      a log for each job

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/steps.smk"


# A report on what has finished starts no costly job. One that only redraws does not even parse.
if not REPORT_ONLY:

    include: "rules/retrieve.smk"
    include: "rules/harvest.smk"
    include: "rules/features.smk"
    include: "rules/references.smk"
    include: "rules/train.smk"
    include: "rules/targets.smk"


if not settings.redraw:

    include: "rules/evaluate.smk"
    include: "rules/outside.smk"


GROUNDING_FILES, GROUNDING_PICTURES = [], []

if not REPORT_ONLY and "grounding" in settings.model_fields_set:

    include: "rules/comma.smk"


include: "rules/report.smk"
include: "rules/page.smk"


if settings.compute.device == "cpu":
    engine.withhold_gpus()


rule all:
    default_target: True
    input:
        everything(),
        # Redrawn intervals leave out the sentences, so they replace the whole ones only when asked for by name.
        [] if settings.redraw else DIFFERENCES,
        GROUNDING_FILES,
        PAGE_FILES,


onerror:
    print("To report on the runs that did finish, add --config finished_only=true.", file=sys.stderr)
