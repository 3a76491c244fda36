"""Write one shard of a corpus as sentences, with a report of what was dropped."""

from pathlib import Path

from vidgram.base.logs import log, logged
from vidgram.datasets.benchmarks import read_captions, youcook2_videos
from vidgram.harvest.outputs import check_shard
from vidgram.harvest.run import harvest, select_captions
from vidgram.harvest.tokenized import harvest_tokenized
from vidgram.harvest.treebank.split import harvest_split
from vidgram.reruns.job import running
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.selection import Selection

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    corpus, output = job.params.corpus, job.output
    settings, tokenized = HarvestSettings(**corpus["harvest"]), corpus.get("tokenized", False)
    excluded = {video for file in job.inputs.excluded for video in youcook2_videos(file, corpus["exclude_split"])}
    selection = Selection(job.params.shard, corpus["shards"], corpus["share"], excluded)
    if source := corpus["captions"]:
        source = {key: value for key, value in source.items() if key != "file"}
        captions = read_captions(job.inputs.captions[0], **source, language=settings.language, tokenized=tokenized)
        report = select_captions(captions, output, selection, corpus["captions_per_video"])
    elif job.inputs.split:
        report = harvest_split(job.inputs.split[0], output, settings, selection, corpus["split"]["mirrored"])
    elif tokenized:
        report = harvest_tokenized(job.inputs.text, output, settings, selection)
    else:
        report = harvest(
            job.inputs.text,
            output,
            settings,
            punctuator=job.params.punctuator,
            selection=selection,
            transcriber=corpus.get("transcriber"),
            transcripts=corpus.get("transcripts"),
            learnt=job.params.learnt,
            require_sentences=True,
        )
    check_shard(report, Path(snakemake.params.step.path), settings.language)
    report.write(job.outputs[1])
    log.info("%s", report.summary())
