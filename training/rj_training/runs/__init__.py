"""What every algorithm shares: settings, the run folder, and the loop that checkpoints and scores."""

from rj_env.errors import DivergedError, RunWarning
from rj_training.install import needs_everything

with needs_everything():
    from rj_training.config.values import Real, Whole
    from rj_training.runs.curves import read_curves
    from rj_training.runs.learners import NetworkSettings
    from rj_training.runs.settings import Progress, Settings, State

__all__ = [
    "DivergedError",
    "NetworkSettings",
    "Progress",
    "Real",
    "RunWarning",
    "Settings",
    "State",
    "Whole",
    "read_curves",
]
