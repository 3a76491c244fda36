"""Find the objects that a corpus's held-out sentences name, in the frames that an encoder saw."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.objects import detect_objects
from vidgram.grounding.settings import DetectionSettings
from vidgram.grounding.train import held_out_sentences, open_clips
from vidgram.media.settings import DecodingSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.reruns.job import running
from vidgram.video.catalogue import read_catalogues
from vidgram.video.settings import EncoderSettings

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    inputs, params = job.inputs, job.params
    detect_objects(
        held_out_sentences(inputs.dataset[0], params.held_out),
        open_clips(inputs.clips[0], params.stores),
        read_catalogues(inputs.catalogues),
        Path(params.folder),
        EncoderSettings(**params.encoder),
        DetectionSettings(**params.detection),
        job.output,
        DecodingSettings(**params.decoding),
        choose(ComputeSettings(**params.compute).device, "float32"),
    )
