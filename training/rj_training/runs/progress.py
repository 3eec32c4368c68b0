from rj_training.runs.settings import Algorithm, State  # noqa: F401
