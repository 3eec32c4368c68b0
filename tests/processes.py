"""`rj` in a process of its own, forked from one that has imported torch, which would take most of the time."""

import multiprocessing
import os

from rj_training.cli import main


def started_rj(arguments, errors):
    """The process. Its standard error goes to the file `errors`."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["rj_training.algorithms.ppo", "torch._dynamo", "torch.onnx", "onnx", "scipy.stats"])
    process = context.Process(target=_run, args=(list(map(str, arguments)), errors))
    process.start()
    return process


def _run(arguments, errors):
    os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    main(arguments)
