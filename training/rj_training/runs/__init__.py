"""What every algorithm shares: settings, the run folder, and the loop that checkpoints and scores."""

from rj_training.runs.progress import Progress, State
from rj_training.runs.settings import Settings

__all__ = ["Progress", "Settings", "State"]
