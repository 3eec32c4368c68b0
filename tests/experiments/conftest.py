import pytest

from rj_training.experiments.job import Result, Scores


@pytest.fixture(scope="session")
def result_of():
    """Makes up the result of a job: `result_of(job, margin)`. With no margin it has failed."""

    def make(job, margin, error="It broke."):
        if margin is None:
            return Result(recipe=job.recipe, error=error)
        figures = dict.fromkeys(Scores.model_fields, 0) | {"steps": 100, "seconds": 1 + job.seed, "margin": margin}
        scores = Scores(**figures | {"regret": -margin / 10, "regret_source": "own games" if job.dice < 6 else "set"})
        curve = [
            {"steps": steps, "seconds": seconds, "margin": value, "low": value - 1, "high": value + 1}
            for steps, seconds, value in ((0, 0, -20), (100, scores.seconds, margin))
        ]
        return Result(recipe=job.recipe, scores=scores, curve=curve)

    return make
