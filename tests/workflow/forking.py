"""Child processes that start at once, since they are forks of a server that has done their imports."""

import multiprocessing


def in_child(function, *arguments):
    """The exit status of the call."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.workflow.warming"])
    child = context.Process(target=function, args=arguments)
    child.start()
    child.join()
    return child.exitcode
