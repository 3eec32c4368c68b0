import numpy as np
import pytest
from scipy import stats

from benchmarks import verdicts
from rj_training.reports import statistics


def by_seed(*tasks):
    return [dict(enumerate(scores)) for scores in tasks]


def test_a_mean_has_students_interval_and_one_seed_gives_none():
    samples = [1.0, 2.5, 2.0, 4.0]
    assert statistics.mean(samples)[1:] == pytest.approx(stats.ttest_1samp(samples, 0).confidence_interval())
    assert statistics.mean([3]) == (3, None, None)


def test_a_seeds_runs_on_all_tasks_are_one_sample():
    table = np.random.default_rng(0).normal(size=(7, 5))
    assert statistics.mean_over_tasks(by_seed(*table)) == pytest.approx(statistics.mean(table.mean(axis=0)))
    assert statistics.mean_over_tasks(by_seed(table[0], table[0])) == pytest.approx(statistics.mean(table[0]))


def test_tasks_with_other_seeds_are_independent_and_weigh_alike():
    first, second = {0: 1, 1: 2, 2: 6}, {7: 10, 8: 11, 9: 13, 10: 14}
    error = np.hypot(*(stats.sem(list(each.values())) for each in (first, second))) / 2
    assert statistics.mean_over_tasks([first, second])[1:] == pytest.approx(stats.t.interval(0.95, 2, 7.5, error))


def test_a_difference_has_welchs_interval_at_bonferronis_level():
    first, second = [3.1, 3.5, 2.9, 3.3, 3.6], [2.0, 2.1, 2.05]
    found, back = (statistics.difference(by_seed(a), by_seed(b), 7) for a, b in ((first, second), (second, first)))
    assert found[1:] == pytest.approx(stats.ttest_ind(first, second, equal_var=False).confidence_interval(1 - 0.05 / 7))
    assert (statistics.verdict(found), statistics.verdict(back)) == ("better", "worse")


def test_two_seeds_show_nothing_and_nor_do_seeds_that_agree_within_the_scoring_noise():
    assert statistics.verdict(statistics.difference(by_seed([9, 9.1]), by_seed([1, 1.1, 1]))) == "not shown"
    found = [statistics.difference(by_seed([each] * 5), by_seed([2] * 5), noise=0.01) for each in (2, 2.01, 2.1)]
    assert list(map(statistics.verdict, found)) == ["not shown", "not shown", "better"]


@pytest.mark.slow
def test_eight_equal_entries_rarely_get_a_false_overall_verdict_and_a_small_gain_is_shown():
    false, shown = verdicts.simulate(verdicts.published_spreads()["the median"], reports=300)
    assert false <= 0.05 and shown >= 0.8


SCORES = {
    "normal": lambda random, shape: random.normal(3, 0.1, shape),
    "skewed": lambda random, shape: (4 - random.lognormal(-1.5, 1, shape)).clip(0),
    "a fifth fail": lambda random, shape: (4 - random.lognormal(-1.5, 1, shape)).clip(0) * (random.random(shape) > 0.2),
    "half fail": lambda random, shape: random.normal(3, 0.1, shape) * (random.random(shape) > 0.5),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCORES)
def test_equal_entries_with_five_seeds_differ_on_some_task_at_most_one_time_in_twenty(kind):
    reports = SCORES[kind](np.random.default_rng(0), (4000, 7, 2, 5))
    found = [
        {statistics.verdict(statistics.difference(by_seed(a), by_seed(b), 7)) for a, b in each} for each in reports
    ]
    assert np.mean([each != {"not shown"} for each in found]) <= 0.05
