# A system that is another tool's file of trees. From here on it is scored like any other run.

from vidgram.reruns.inputs import Trees


rule import_trees:
    input:
        references=f"{WORK}/references/{{benchmark}}.trees",
    output:
        f"{RESULTS}/runs/{{system}}/seed-0/{{benchmark}}.trees",
    log:
        f"{LOGS}/import_trees/{{system}}/{{benchmark}}.log",
    wildcard_constraints:
        system=one_of(name for name, system in settings.systems.items() if system.trees),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        source=lambda w: study.outside_trees(w.system, w.benchmark),
        # The file is known by its content, since a date would miss an edit inside a folder, or an older copy.
        content=lambda w: Trees(study.outside_trees(w.system, w.benchmark)).fingerprint().digest,
    script:
        "../scripts/import_trees.py"
