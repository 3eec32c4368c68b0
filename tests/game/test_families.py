import hashlib

import numpy as np
import pytest
from scipy import stats

from rj_env import InputError, Position, Rules
from rj_env.game import arrays, families, rng
from rj_env.game.families import Family, codes_of, draw_code, rules_among
from rj_env.game.rule_set import decoded
from rj_env.game.rules import RULES

PAIR = "bonus0-height4-points123456,bonus10-height2-points123456"


@pytest.mark.parametrize(
    ("rules", "written"),
    [
        (None, None),
        (Rules(), None),
        (["bonus10", Rules()], None),
        (" Bonus0 ", "bonus0-height4-points123456"),
        ("bonus0, height2", PAIR),
        ((Rules(bonus=0), "height2"), PAIR),
        (np.array(["bonus0", "height2"]), PAIR),
        ("family", "family-v1"),
        (["HELD-OUT"], "held-out-v1"),
    ],
)
def test_rules_have_one_written_form_that_reads_back(rules, written):
    family = Family.read(rules)
    assert (family.written, family.is_published) == (written, written is None)
    assert Family.read(written) == family == Family.read(family)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("family-v2", "Did you mean 'family-v1'"),
        ("", "Unknown rules"),
        (3, "Unknown rules"),
        ({"bonuses": 0}, "Unknown rules"),
        ([None], "Unknown rules"),
        ([], "1 to 4,096 sets"),
        (["held-out-v1"] * 257, "1 to 4,096 sets"),
        ("family-v1,bonus0", "alone"),
        ("bonus0,bonus99", "bonus must be"),
    ],
)
def test_unknown_rules_are_refused_with_the_cause(rules, cause):
    with pytest.raises(InputError, match=cause):
        arrays.openings(1, 4, rules=rules)


@pytest.mark.parametrize(
    ("rules", "most"), [("height2", 12), ("height3,bonus0", 18), ("family-v1", 12), ("held-out-v1", 12)]
)
def test_a_side_has_at_most_six_dice_for_each_level_of_a_column(rules, most):
    assert arrays.masks(arrays.openings(50, most, rules=rules)).any(axis=1).all()
    for dice in (most + 1, f"1v{most + 1}", f"1..{most + 1}"):
        with pytest.raises(InputError, match=f"at most {most} dice, not {most + 1}"):
            arrays.openings(1, dice, rules=rules)


def test_a_seed_throws_the_same_dice_under_any_rules_and_more_games_begin_the_same():
    mixed = arrays.openings(300, "2..9", 5, "held-out-v1")
    assert np.array_equal(mixed[:, :RULES], arrays.openings(300, "2..9", 5)[:, :RULES])
    assert np.array_equal(mixed[:7], arrays.openings(7, "2..9", 5, "held-out-v1"))
    assert Position(mixed[0]) == Position.opening("2..9", 5, "held-out-v1")
    assert set(rules_among(mixed)) == set(Family.read("held-out-v1").sets)
    assert stats.chisquare(np.unique(codes_of(mixed), return_counts=True)[1]).pvalue > 0.001


def test_the_family_draws_evenly_among_all_that_it_allows():
    drawn = [decoded(code) for code in Family.read("family-v1").draw(8000, 0).tolist()]
    pairs = np.bincount([3 * each.bonus + each.height - 2 for each in drawn])
    assert len(pairs) == 3 * 31 and stats.chisquare(pairs).pvalue > 0.001
    every = np.indices((10,) * 6, np.int8).reshape(6, -1)
    allowed, points = every[:, every.sum(axis=0) <= 24], np.array([each.points for each in drawn]).T
    for seen, expected in [*zip(points, allowed, strict=True), (points.sum(0).clip(10), allowed.sum(0).clip(10))]:
        counts, shares = np.unique(seen, return_counts=True)[1], np.unique(expected, return_counts=True)[1]
        assert stats.chisquare(counts, shares / shares.sum() * len(drawn)).pvalue > 0.001


def test_the_family_passes_over_every_held_out_set(monkeypatch):
    """A set comes up once in 34 million draws, so here the dice are loaded to give it."""
    for held_out in Family.read("held-out-v1").sets:
        neighbour = Rules(held_out.bonus + 1, held_out.height, held_out.points)
        points = int("".join(map(str, held_out.points[::-1])))
        throws = [number for each in (held_out, neighbour) for number in (points, each.bonus, each.height - 2)]
        monkeypatch.setattr(families, "rng", type("Loaded", (), {"below": lambda *_, left=throws: left.pop(0)}))
        assert decoded(draw_code.py_func(rng.streams(0, 1)[0], Family.read("family-v1").codes)) == neighbour


@pytest.mark.parametrize(("name", "digest"), [("family-v1", "4e2a2cf2e5749377"), ("held-out-v1", "dca93bdd3060c1dc")])
def test_the_named_families_are_frozen(name, digest):
    text = " ".join(str(Position(row).rules) for row in arrays.openings(200, 4, rules=name))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == digest
