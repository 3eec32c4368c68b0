"""The slow things that every run would otherwise do for itself, done in the process from which runs are forked."""

import contextlib
import gc
import importlib

import torch

from rj_env.arena import play_match
from rj_env.arena.regret import read_endgames
from rj_env.errors import InputError
from rj_env.networks.agreement import sample_positions
from rj_training.algorithms import NAMES, find
from rj_training.benchmark.job import Job, compile_environments
from rj_training.benchmark.scoring import solve_for
from rj_training.reports.scores import OPPONENT


def warm_up(job: Job) -> None:
    """What was done for an earlier job takes no time. Nothing here may start a thread or run a network in torch."""
    if job.settings["algorithm"] in NAMES:
        find(job.settings)  # imports it
    importlib.import_module("rj_training.networks.tracing")  # and onnx with it, which keeping a bot needs
    torch.optim.SGD([torch.zeros(1)])  # the first optimiser imports torch's compiler
    compile_environments(job.dice)
    play_match("random-v1", OPPONENT, 4, 2)
    read_endgames()
    for other_rules in (False, True):
        sample_positions(other_rules)
    with contextlib.suppress(InputError):  # for want of memory, which the run then meets and reports
        for task in job.tasks:
            solve_for(task)
    gc.freeze()  # or each run's collector would copy every page
