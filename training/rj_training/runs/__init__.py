"""What every algorithm shares: settings, the run folder, and the loop that checkpoints and scores."""

from rj_training.runs.progress import DivergedError, Progress, State
from rj_training.runs.settings import Real, Settings, Whole

__all__ = ["DivergedError", "Progress", "Real", "Settings", "State", "Whole"]
