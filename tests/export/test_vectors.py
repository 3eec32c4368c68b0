import json

import numpy as np
import pytest

from rj_env import InputError, Position, load_bot
from rj_env.bots import PolicyBot
from rj_env.game import arrays
from rj_training.export.vectors import export_vectors


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    export_vectors("club", path := tmp_path_factory.mktemp("vectors") / "club.jsonl", values=True)
    return list(map(json.loads, path.read_text().splitlines()))


def test_each_part_of_a_line_is_what_the_bot_and_the_rules_give(vectors):
    positions, bot = arrays.pack(line["notation"] for line in vectors), load_bot("club")
    assert [line["position"] for line in vectors] == arrays.planes(positions).tolist()
    assert [line["observation"] for line in vectors] == arrays.observe(positions).tolist()
    assert [line["value"] for line in vectors] == bot.values(positions).tolist()
    for line in vectors:
        assert {int(action): score for action, score in line["scores"].items()} == bot.analyse(line["notation"])
        assert line["best"] == bot.choose(line["notation"])
        after = Position.parse(line["notation"]).play(line["action"], line["rolled"])
        assert (line["next_notation"], line["next_scores"]) == (str(after), list(after.scores))
        assert (line["next_position"], line["next_is_over"]) == (
            arrays.planes(after.array[None])[0].tolist(),
            after.is_over,
        )


def test_they_hold_every_action_full_columns_and_each_kind_of_last_move(vectors):
    assert {line["action"] for line in vectors} == set(range(48))
    assert {line["rolled"] for line in vectors} == {None, *range(1, 7)}
    assert sum(4 in np.array(line["position"][0]) for line in vectors) > 50
    last_moves = {(line["notation"][-1], line["action"] // 6 % 2) for line in vectors if line["next_is_over"]}
    assert last_moves == {(mover, die) for mover in "wb" for die in (0, 1)}


def test_only_earlier_vectors_are_replaced(rj, tmp_path):
    for _ in range(2):
        assert rj("export", "greedy+random", "--format", "vectors", "--out", tmp_path / "vectors.jsonl").status == 0
    assert json.loads((tmp_path / "vectors.jsonl").read_text().splitlines()[0])["value"] is None
    (tmp_path / "mine.jsonl").write_text('{"notation": 1}')
    with pytest.raises(InputError, match="not an earlier export"):
        export_vectors("greedy", tmp_path / "mine.jsonl")


def test_a_bot_that_is_shown_the_rules_is_refused(tmp_path):
    with pytest.raises(InputError, match="shown the rules"):
        export_vectors(PolicyBot([(np.zeros((48, 128)), np.zeros(48))]), tmp_path / "vectors.jsonl")
