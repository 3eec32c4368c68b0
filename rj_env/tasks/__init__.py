"""Tasks: what an agent trains on, how it is scored, and the record of a run. Nothing here imports torch."""

from rj_env.tasks.loading import SUITES, load_task
from rj_env.tasks.score import Score
from rj_env.tasks.task import Task, Training

__all__ = ["SUITES", "Score", "Task", "Training", "load_task"]
