from rj_training.runs.process_state import Stopped, signals_deferred  # noqa: F401
