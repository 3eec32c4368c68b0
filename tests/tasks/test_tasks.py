from collections import UserList

import gymnasium as gym
import pytest

from rj_env import InputError, play_match
from rj_env.arena import measure_regret
from rj_env.envs import TwoSeatBatch
from rj_env.tasks import SUITES, load_task
from rj_env.tasks.loading import TASKS, read_tasks

FROZEN = {  # steps, scoring games and random's gap
    "standard-v1": (500_000, 4000, 67.3509),
    "early-v1": (100_000, 2000, 67.3509),
    "large-v1": (500_000, 2000, 108.0897),
    "transfer-v1": (500_000, 2000, 67.3509),
    "exact-v1": (500_000, 12_000, 27.4069),
    "win-v1": (500_000, 24_000, 0.9976),
    "rules-v1": (500_000, 16_000, 29.205),
}


def quick(task, games=40):
    return load_task(task).model_copy(update={"games": games})


def test_the_suite_is_frozen():
    assert SUITES["suite-v1"] == tuple(FROZEN)
    for name, figures in FROZEN.items():
        task = load_task(name.removesuffix("-v1").upper())
        assert (task.steps, task.games, task.random_gap) == pytest.approx(figures)
    assert load_task("win").options == {"dice": 5, "reward": "win", "rules": None, "show_rules": False}
    assert load_task("rules").options == {"dice": 4, "reward": "dense", "rules": "family-v1", "show_rules": True}
    assert load_task("transfer").options["dice"] == "4..8"


@pytest.mark.parametrize("name", TASKS)
def test_environments_take_a_tasks_options(name):
    options = load_task(name).options
    observations, _ = gym.make_vec("rj_env/RoughJustice-v0", 2, **options).reset(seed=0)
    assert observations.shape == TwoSeatBatch(2, **options).reset(seed=0)[0].shape


def test_a_gap_is_how_far_the_margin_is_behind_the_best_known():
    score, match = quick("early").score("novice"), play_match("novice", "expert-v1", 40, 12, 1_000_000_007)
    assert score.margin == match.margin
    assert (score.low, score.gap, score.high) == pytest.approx(
        [1.9535 - x for x in (match.high, match.margin, match.low)]
    )
    assert 2**score.halvings == pytest.approx(67.3509 / score.gap)
    assert "halvings" in str(score) and score.to_dict()["low"] == score.low


def test_an_exact_gap_is_the_loss_a_game_and_has_a_floor():
    task = quick("rules")
    lost = measure_regret("greedy", 40, 4, 1_000_000_007, rules="held-out-v1")
    assert task.score("greedy").gap == lost.per_game
    assert task.score("perfect").halvings == pytest.approx(10)


def test_a_function_gets_the_observation_that_it_trained_on():
    widths = set()

    def policy(observations, masks):
        widths.add(observations.shape[1])
        return masks.argmax(axis=1)

    assert not quick("rules", 4).score(policy).uses_rules
    assert widths == {128}


def test_a_task_of_ones_own_is_a_margin_against_expert_or_perfect():
    own = quick({"train": {"dice": 2, "rules": "bonus0"}, "score": [{"dice": 2, "rules": "height3"}]})
    score, match = own.score("greedy"), play_match("greedy", "perfect", 40, 2, 1_000_000_007, rules="height3")
    assert (score.margin, score.low, score.high) == (match.margin, match.low, match.high)
    assert score.gap is score.halvings is None
    assert own.name == "2 dice, height3 (trained on 2 dice, bonus0)"
    assert "bonus0" in own.options["rules"] and load_task(6).opponent == "expert-v1"
    assert (load_task("6", steps=1e3).name, load_task(6, steps=1e3).steps) == ("6 dice", 1000)


def test_tasks_that_differ_have_other_names_and_folders():
    trains = [{"dice": 3} | each for each in ({}, {"rules": "bonus0"}, {"show_rules": True}, {"reward": "win"})]
    tasks = read_tasks([{"train": train, "score": UserList([3, 4])} for train in trains])
    assert len({task.name for task in tasks}) == len({task.folder for task in tasks}) == 8
    assert len({task.training for task in tasks}) == 4


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("earli", "Did you mean 'early-v1'"),
        ("suite-v1", "Load one at a time"),
        (25, "from 1 to 24"),
        ({"score": 4}, "needs the key train"),
        ({"train": {"dice": 4, "rule": "bonus0"}}, "Did you mean 'rules'"),
        ({"train": {"rules": "bonus0"}}, "needs the key dice"),
        ({"train": {"dice": 12, "rules": "bonus0"}}, "too large to solve"),
    ],
)
def test_a_bad_task_is_refused(task, words):
    with pytest.raises(InputError, match=words):
        load_task(task)


def test_a_named_tasks_budget_is_frozen():
    with pytest.raises(InputError, match="frozen"):
        load_task("early", steps=5)
