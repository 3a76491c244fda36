# Videos -> shards of features -> the rows of each sentence.


rule choose_videos:
    """Read a corpus's sentences, and list the videos that its largest scale needs."""
    input:
        needs(steps.choose_videos),
    output:
        f"{WORK}/wanted/{{corpus}}.json",
    log:
        f"{LOGS}/choose_videos/{{corpus}}.log",
    benchmark:
        f"{LOGS}/choose_videos/{{corpus}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 0.01 * read_by(steps.choose_videos, w, "sentences")),
    params:
        step=defined_by(steps.choose_videos),
    script:
        "../scripts/choose_videos.py"


rule catalogue_videos:
    """Read one shard's videos, and write the length of each, or why it is of no use."""
    input:
        needs(steps.catalogue_videos),
    output:
        f"{WORK}/catalogues/{{corpus}}/shard-{{shard}}.json",
    log:
        f"{LOGS}/catalogue_videos/{{corpus}}/shard-{{shard}}.log",
    benchmark:
        f"{LOGS}/catalogue_videos/{{corpus}}/shard-{{shard}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000, lambda w: min(read_by(steps.catalogue_videos, w, "supplied"), 30_000)),
        runtime=minutes(lambda w, input: 2000 * read_by(steps.catalogue_videos, w, "wanted") / corpus_of(w).shards),
    params:
        step=defined_by(steps.catalogue_videos),
    script:
        "../scripts/catalogue_videos.py"


rule extract_features:
    """Decode each video of a shard once for a group of encoders that share a frame rate."""
    input:
        needs(steps.extract_features),
    output:
        directory(f"{WORK}/features/{{corpus}}/{{group}}/shard-{{shard}}"),
    log:
        f"{LOGS}/extract_features/{{corpus}}/{{group}}/shard-{{shard}}.log",
    benchmark:
        f"{LOGS}/extract_features/{{corpus}}/{{group}}/shard-{{shard}}.benchmark.tsv"
    conda:
        lambda w: f"../envs/{planning.feature_environment(study, w.group)}.yaml"
    container:
        image(lambda w: planning.feature_environment(study, w.group))
    threads: settings.threads
    resources:
        mem_mb=memory(8000),
        runtime=minutes(
            lambda w, input: guess.extraction_minutes(
                steps.catalogue_videos(w.corpus, w.shard).path, len(w.group.split("+"))
            )
        ),
    params:
        step=defined_by(steps.extract_features),
    script:
        "../scripts/extract_features.py"


# A rule of its own, so that a cluster's profile gives it no GPU.
use rule extract_features as extract_features_on_cpu with:
    wildcard_constraints:
        group=r"({0})(\+({0}))*".format(one_of(planning.encoders_without_gpu(study))),


ruleorder: extract_features_on_cpu > extract_features


rule import_features:
    """Read the user's own features, and store those of one shard."""
    input:
        needs(steps.import_features),
    output:
        directory(f"{WORK}/supplied/{{corpus}}/{{encoder}}/shard-{{shard}}"),
    log:
        f"{LOGS}/import_features/{{corpus}}/{{encoder}}/shard-{{shard}}.log",
    benchmark:
        f"{LOGS}/import_features/{{corpus}}/{{encoder}}/shard-{{shard}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000, lambda w: min(read_by(steps.import_features, w, "source"), 30_000)),
        runtime=minutes(lambda w, input: 100 * read_by(steps.import_features, w, "catalogue")),
    params:
        step=defined_by(steps.import_features),
    script:
        "../scripts/import_features.py"


rule index_clips:
    """Read a dataset and an encoder's features, and write which rows lie under each sentence."""
    input:
        needs(steps.index_clips),
    output:
        directory(f"{WORK}/clips/{{corpus}}/{{encoder}}"),
    log:
        f"{LOGS}/index_clips/{{corpus}}/{{encoder}}.log",
    benchmark:
        f"{LOGS}/index_clips/{{corpus}}/{{encoder}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(lambda w, input: 0.005 * read_by(steps.index_clips, w, "dataset", "stores")),
    params:
        step=defined_by(steps.index_clips),
    script:
        "../scripts/index_clips.py"


rule encode_phrases:
    """Run a frozen span encoder on each distinct short span of a scale once, for all its seeds."""
    input:
        needs(steps.encode_phrases),
    output:
        directory(f"{WORK}/phrases/{{corpus}}/{{scale}}/{{encoder}}"),
    log:
        f"{LOGS}/encode_phrases/{{corpus}}/{{scale}}/{{encoder}}.log",
    benchmark:
        f"{LOGS}/encode_phrases/{{corpus}}/{{scale}}/{{encoder}}.benchmark.tsv"
    conda:
        "../envs/core.yaml"
    threads: settings.threads
    resources:
        mem_mb=memory(4000, lambda w: 30 * read_by(steps.encode_phrases, w, "dataset", "models")),
        runtime=minutes(lambda w, input: 0.5 * read_by(steps.encode_phrases, w, "dataset", "models")),
    params:
        step=defined_by(steps.encode_phrases),
    script:
        "../scripts/encode_phrases.py"
