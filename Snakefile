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


if not REPORT_ONLY:

    include: "rules/retrieve.smk"
    include: "rules/cues.smk"
    include: "rules/harvest.smk"
    include: "rules/features.smk"
    include: "rules/references.smk"
    include: "rules/train.smk"
    include: "rules/evaluate.smk"
    include: "rules/outside.smk"


include: "rules/report.smk"
include: "rules/comma.smk"
include: "rules/page.smk"


rule all:
    default_target: True
    input:
        everything(),
        DIFFERENCES,
        GROUNDING_FILES,
        PAGE_FILES,


include: "rules/targets.smk"


onerror:
    print("To report on the runs that did finish, add --config finished_only=true.", file=sys.stderr)
