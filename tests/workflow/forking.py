"""Child processes that start at once, since they are forks of a server that has done their imports."""

import multiprocessing

PRELOADED = ["pytest", "snakemake.cli", "snakemake.workflow", "vidgram.cli", "vidgram.study.grounding_steps"]
PRELOADED += ["spacy.lang.en", "torch._dynamo", "vidgram.recipes.run", "vidgram.punctuators.classifier"]
PRELOADED += [f"transformers.models.{name}.modeling_{name}" for name in ("auto", "bert", "convbert")]
PRELOADED += ["transformers.models.auto.tokenization_auto"]


def in_child(function, *arguments):
    """The exit status of the call."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    child = context.Process(target=function, args=arguments)
    child.start()
    child.join()
    return child.exitcode
