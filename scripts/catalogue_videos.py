"""Find and probe the videos of one shard's sentences."""

from pathlib import Path

from vidgram.corpus.sentences import read_sentences
from vidgram.logs import logged
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.settings import DecodingSettings

with logged(snakemake.log[0]):
    catalogue_videos(
        {sentence.video for sentence in read_sentences(Path(snakemake.input.sentences))},
        Path(snakemake.input.videos),
        Path(snakemake.output[0]),
        DecodingSettings(**snakemake.config.get("video", {})),
    )
