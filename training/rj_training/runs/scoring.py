from rj_training.runs.curves import Scorer  # noqa: F401
