"""A workflow's scripts as forks of a process that has done their imports, which are most of a tiny job's time.

Snakemake's shell runs this file in place of Python. It hands the script to the server, and ends as the script did.
A job under conda or in a container starts as usual, and so does every job of `test_install.py`.
"""

import json
import os
import runpy
import shlex
import socket
import socketserver
import sys
from contextlib import contextmanager


class _Job(socketserver.StreamRequestHandler):
    def handle(self):
        script, folder, environment = json.loads(self.rfile.readline())
        become(folder, environment, [script])
        # As for a new Python, the working folder is on the path only if the workflow has put it there.
        sys.path = [*environment["PYTHONPATH"].split(os.pathsep), *filter(None, sys.path)]
        try:
            runpy.run_path(script, run_name="__main__")
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
        sys.stdout.flush()
        self.wfile.write(b"%d" % status)


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    """It prints the traceback of a script that raises, whose client then gets no status."""


def become(folder, environment, command):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    # A new Python would read these as it starts, or as it imports the library.
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in environment
    if "HF_HUB_CACHE" in environment and "huggingface_hub.constants" in sys.modules:
        sys.modules["huggingface_hub.constants"].HF_HUB_CACHE = environment["HF_HUB_CACHE"]


@contextmanager
def warm_jobs():
    """Enter it before any thread starts, and in a process of its own."""
    from multiprocessing import get_context
    from tempfile import TemporaryDirectory

    from snakemake.script import PythonScript

    execute = PythonScript._execute_cmd

    def through_server(script, command, **fields):
        if fields.get("is_python_script") and fields["py_exec"] == sys.executable:
            fields["py_exec"] = shlex.join([sys.executable, "-IS", __file__, address])
        return execute(script, command, **fields)

    PythonScript._execute_cmd = through_server
    with TemporaryDirectory() as folder, _Server(address := f"{folder}/jobs", _Job) as server:
        serving = get_context("fork").Process(target=server.serve_forever)
        serving.start()
        try:
            yield
        finally:
            serving.kill()


if __name__ == "__main__":
    _, address, script = sys.argv
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        server.sendall(json.dumps([script, os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
        sys.exit(int(server.recv(16) or 1))
