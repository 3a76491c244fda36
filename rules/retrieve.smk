# Getting the inputs. Downloads run on the login node, since a cluster's other nodes may have no network.


rule generate_example:
    output:
        [f"{FOLDER}/{part}" if "." in part else directory(f"{FOLDER}/{part}") for part in PARTS],
    log:
        "logs/generate_example.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        settings=settings.example.model_dump(),
    script:
        "../scripts/generate_example.py"


rule retrieve:
    """Only for what is absent, so that not even --forceall deletes a file that the user placed."""
    output:
        study.path("{source}"),
    log:
        f"{LOGS}/retrieve/{{source}}.log",
    wildcard_constraints:
        source=one_of(name for name in study.sources if not Path(study.path(name)).exists()),
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        source=lambda w: study.sources[w.source].model_dump(),
        download=settings.download.model_dump(),
    script:
        "../scripts/retrieve.py"


rule unpack_archive:
    input:
        lambda w: study.path(w.archive),
    output:
        directory(f"{WORK}/unpacked/{{kind}}/{{archive}}"),
    log:
        f"{LOGS}/unpack_archive/{{kind}}/{{archive}}.log",
    wildcard_constraints:
        kind="release|model",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(1000),
        runtime=by_size(0.002),
    script:
        "../scripts/unpack_archive.py"


rule fetch_videos:
    """The videos are not outputs: one that has gone from the web must outlive any rerun."""
    input:
        wanted=f"{WORK}/wanted/{{corpus}}.json",
    output:
        f"{WORK}/fetched/{{corpus}}/shard-{{shard}}.json",
    log:
        f"{LOGS}/fetch_videos/{{corpus}}/shard-{{shard}}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        folder=lambda w: study.path(corpus_of(w).videos),
        origin=lambda w: corpus_of(w).fetch.model_dump(include={"origin", "address", "page"}),
    script:
        "../scripts/fetch_videos.py"
