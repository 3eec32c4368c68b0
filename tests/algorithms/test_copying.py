"""A researcher copies a learner, changes one thing, and runs it."""

import ast
import importlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch import nn

from rj_env import InputError, load_bot
from rj_env.game import arrays
from rj_training import algorithms
from rj_training.algorithms import train
from rj_training.runs import read_curves
from tests.modules import Small
from tests.small_runs import SMALL

COPYABLE = ["pqn", "pqn_original", "ppo_two_seat", "alphazero", "pqn_recurrent"]
QUIET = {"checkpoint_seconds": 1000, "curves": {"opponents": [], "points": 2, "games": 4}, "steps": 128}
POSITIONS = arrays.openings(8, 3)

pytestmark = pytest.mark.filterwarnings("ignore:.*The bot stalls")


def source(name):
    return Path(algorithms.__file__).with_name(f"{name}.py")


@pytest.mark.parametrize("name", COPYABLE)
def test_a_learner_imports_public_names_alone(name):
    reference = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(source(name).read_text(encoding="utf-8"))))
    modules = {"runs": "rj_training.runs", "arrays": "rj_env.game.arrays"}
    used = [
        (node.module, alias.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("rj_")
        for alias in node.names
        if alias.name not in modules
    ]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)]
    used += [(modules[node.value.id], node.attr) for node in attributes if node.value.id in modules]
    assert len(used) > 5
    for module, attribute in used:
        assert f"| `{module}` |" in reference and attribute in importlib.import_module(module).__all__
    keys = importlib.import_module(f"{algorithms.__name__}.{name}").Settings.model_fields
    [settings] = (node for node in nodes if isinstance(node, ast.ClassDef) and node.name == "Settings")
    own = [node for node in ast.walk(settings) if node in attributes and node.value.id == "self"]
    given = [node for node in attributes if node.value.id in ("settings", "games", "unit")]
    for attribute in {node.attr for node in own + given}:
        assert attribute in keys or hasattr(np.ndarray, attribute) or f"`{attribute}`" in reference


@pytest.mark.parametrize("name", COPYABLE)
def test_a_copy_gives_the_same_bot_bit_for_bit_and_is_kept_with_its_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(source(name), f"my_{name}.py")
    train(SMALL[name] | QUIET, "ours")
    train(SMALL[name] | QUIET, "theirs", [f"algorithm=my_{name}:train"])
    del sys.modules[f"my_{name}"]
    ours, theirs = (safetensors.numpy.load_file(f"{run}/bot.safetensors")["graph"] for run in ("ours", "theirs"))
    assert ours.tobytes() == theirs.tobytes()

    [start] = json.loads(Path("theirs/run.json").read_text())["starts"]
    assert start["sources"] == {start["code"]: [f"my_{name}.py"]} and not Path("ours/code").exists()
    assert Path("theirs/code", start["code"], f"my_{name}.py").read_bytes() == source(name).read_bytes()


def test_a_network_may_be_a_class_that_no_import_finds_and_give_more_than_is_needed(tmp_path):
    class WithAuxiliaryHead(Small):
        def forward(self, observations):
            scores, values = super().forward(observations)
            return {"auxiliary": scores.sum(dim=1), "values": values, "scores": scores}

    bots = [
        train(config=SMALL["pqn"] | QUIET, out=tmp_path / str(number), overrides={"network": network})
        for number, network in enumerate(["tests.modules:Small", Small, WithAuxiliaryHead])
    ]
    assert all(np.array_equal(bot.scores(POSITIONS), bots[0].scores(POSITIONS)) for bot in bots)
    assert (tmp_path / "0/config.yaml").read_text() == (tmp_path / "1/config.yaml").read_text()
    with pytest.raises(InputError, match="a class or a function"):
        train(config=SMALL["pqn"], out=tmp_path / "3", overrides={"network": Small()})


def test_keep_bots_keeps_one_for_each_point_and_the_curves_print_as_a_table(tmp_path):
    train(SMALL["td"], tmp_path, {"keep_bots": True})
    curves = read_curves(tmp_path)
    kept = [tmp_path / "bots" / f"{point['steps']:.0f}.safetensors" for point in curves]
    assert sorted(kept) == sorted((tmp_path / "bots").iterdir()) and len(kept) == 4
    assert len({load_bot(path).scores(POSITIONS).tobytes() for path in kept}) == 4
    assert kept[-1].read_bytes() == (tmp_path / "bot.safetensors").read_bytes()
    assert f"{curves[-1]['margin/greedy-v1']:+.2f}" in str(curves).splitlines()[-1] and "{" not in str(curves)


class Awkward(nn.Module):
    """As plain torch allows: it changes its input, caches a table, counts in a parameter, and squeezes its values."""

    def __init__(self):
        super().__init__()
        self.body, self.scores, self.value = nn.Linear(112, 8), nn.Linear(8, 48), nn.Linear(8, 1)
        self.count, self.table = nn.Parameter(torch.zeros(1), requires_grad=False), None

    def train(self, mode=True):
        super().train(mode)

    def halved(self, observations):
        return observations.div_(2)

    def forward(self, observations):
        if self.table is None:
            self.table = torch.linspace(1, 2, 8)
        if self.training:
            self.count += 10_000
        units = self.body(self.halved(observations)).relu() * self.table
        return self.scores(units), self.value(units).squeeze()


class LeavesItsInput(Awkward):
    def halved(self, observations):
        return observations / 2


@pytest.mark.parametrize("name", [*COPYABLE[:-1], "ppo", "dqn"])
def test_an_awkward_network_trains_as_a_tidy_one_does(name, tmp_path):
    config = SMALL[name] | QUIET | {"parallel_games": 1, "steps": 16} | ({"round_steps": 8} if name == "dqn" else {})
    first, second = (train(config, tmp_path / each.__name__, {"network": each}) for each in (Awkward, LeavesItsInput))
    assert np.array_equal(first.values(POSITIONS), second.values(POSITIONS))
