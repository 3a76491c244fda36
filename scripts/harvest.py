"""Write one shard of a corpus as sentences, with a report of what was dropped."""

from pathlib import Path

from vidgram.corpus.benchmarks import read_captions, youcook2_videos
from vidgram.corpus.harvest import harvest, select_captions
from vidgram.corpus.selection import Selection
from vidgram.corpus.settings import HarvestSettings
from vidgram.logs import log, logged

with logged(snakemake.log[0]):
    corpus, output = snakemake.params.corpus, Path(snakemake.output.sentences)
    settings = HarvestSettings(**corpus["harvest"])
    excluded = {
        video for file in snakemake.input.excluded for video in youcook2_videos(Path(file), corpus["exclude_split"])
    }
    selection = Selection(int(snakemake.wildcards.shard), corpus["shards"], corpus["share"], excluded)
    if source := corpus["captions"]:
        del source["file"]
        captions = read_captions(Path(snakemake.input.text[0]), **source, language=settings.language)
        report = select_captions(captions, output, selection, corpus["captions_per_video"])
    else:
        report = harvest(
            snakemake.input.text,
            output,
            settings,
            punctuator=snakemake.params.punctuator,
            selection=selection,
            transcriber=corpus.get("transcriber"),
            transcripts=corpus.get("transcripts"),
        )
    report.write(Path(snakemake.output.report))
    log.info("%s", report.summary())
