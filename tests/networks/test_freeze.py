import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors
import torch
from torch import nn

from rj_env import InputError, Pool, load_bot, play_match
from rj_env.bots import save_bot
from rj_env.bots.bot_file import from_bytes, to_bytes
from rj_env.game import arrays
from rj_env.units import MARGIN, POINTS_TO_COME, Unit
from rj_training.export import export_onnx
from rj_training.networks import MLP, Agent, Faces, freeze
from rj_training.networks.agent import margins_of, masks_of
from tests.modules import Mine, Small
from tests.positions import played

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

POSITIONS = np.concatenate([played(2, dice) for dice in (2, 12, 24)])
SEEN = torch.from_numpy(arrays.observe(POSITIONS))
FINISHED = arrays.pack(["w,-,-,-,-,-/-,-,-,-,-,- -/1 b"])


class Unusual(nn.Module):
    """Steps that torch's exporter lacks, and an activation that it keeps."""

    def __init__(self):
        super().__init__()
        self.rows = nn.Sequential(nn.Unflatten(1, (7, 16)), nn.RMSNorm(16))
        self.attention, self.pairs = nn.MultiheadAttention(16, 2, batch_first=True), nn.Bilinear(7, 16, 48)

    def forward(self, observations):
        rows = self.rows(observations)
        self.last = self.attention(rows, rows, rows)[0]
        return self.pairs(self.last.mT.mean(1), rows.amax(1)), self.last.sum((1, 2))


def with_part(wrap):
    module = Small()
    module.body = wrap(module.body)
    return module


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("make", [Mine, Unusual, Faces, MLP])
def test_a_module_is_a_bot_that_saves_and_exports(make, tmp_path):
    module = make()
    module(SEEN)  # in training mode, so that batch statistics move
    bot = freeze(module)
    assert all(part.training for part in module.modules())
    scores, values = (each.detach().numpy() for each in module.eval()(SEEN))
    module.apply(lambda part: [weight.data.zero_() for weight in part.parameters()])
    save_bot(bot, tmp_path / "bot.safetensors")
    export_onnx(tmp_path, tmp_path / "bot.onnx")
    for each in (bot, load_bot(tmp_path), load_bot(tmp_path / "bot.onnx")):
        assert each.scores(POSITIONS) == pytest.approx(np.where(arrays.masks(POSITIONS), scores, -np.inf), abs=1e-4)
    for each in (bot, load_bot(tmp_path)):
        assert each.values(POSITIONS) == pytest.approx(values + arrays.margins(POSITIONS), abs=1e-4)
        assert each.values(FINISHED).tolist() == [-11]
        assert each.scores(POSITIONS[:0]).shape == (0, 48)


FORMS = {
    "compiled": lambda: torch.compile(Small()),
    "partly compiled": lambda: with_part(torch.compile),
    "scripted": lambda: torch.jit.script(Small()),
    "partly scripted": lambda: with_part(torch.jit.script),
    "traced": lambda: torch.jit.trace(Small().eval(), SEEN),
    "float16": lambda: Small().half(),
    "bfloat16": lambda: Small().bfloat16(),
    "float64": lambda: Small().double(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_module_freezes_pickles_and_saves(form, tmp_path):
    plain = freeze(Small())
    torch.manual_seed(0)
    bot = freeze(FORMS[form]())
    save_bot(bot, tmp_path / "bot.safetensors")
    assert np.array_equal(pickle.loads(pickle.dumps(bot)).scores(POSITIONS), bot.scores(POSITIONS))
    assert load_bot(tmp_path).scores(POSITIONS) == pytest.approx(plain.scores(POSITIONS), abs=0.02)


def test_scripted_attention_plays_but_is_not_saved_and_nothing_is_printed(capfd):
    bot = freeze(torch.jit.script(Mine()))
    assert bot.values(POSITIONS).std() > 0
    with pytest.raises(InputError, match="as it was before scripting"):
        to_bytes(bot)
    assert capfd.readouterr().out == ""


def test_a_positions_scores_do_not_depend_on_its_batch(tmp_path):
    save_bot(bot := freeze(Faces()), tmp_path / "bot.safetensors")
    for each in (bot, load_bot(tmp_path)):
        assert np.array_equal(each.scores(POSITIONS)[:20], [each.scores(row[None])[0] for row in POSITIONS[:20]])


def test_the_file_repeats_and_tells_nothing_of_its_source(tmp_path):
    module = Mine()
    save_bot(freeze(module, "win"), tmp_path / "bot.safetensors")
    content = (tmp_path / "bot.safetensors").read_bytes()
    assert content == to_bytes(freeze(copy.deepcopy(module), "win")) == to_bytes(load_bot(tmp_path))
    assert not any(word in content for word in (b".py", b"tests", b"Mine"))
    metadata = safetensors.safe_open(tmp_path / "bot.safetensors", "np").metadata()
    assert (metadata["kind"], metadata["objective"]) == ("graph", "win")


def test_values_for_the_win_stay_as_they_are_and_search_backs_them_up():
    module = Small().eval()
    bot = freeze(module, objective="win")
    assert bot.values(POSITIONS) == pytest.approx(module(SEEN)[1].detach().numpy()[:, 0], abs=1e-5)
    assert bot.values(FINISHED).tolist() == [-1]
    for options in ({"depth": 1}, {"depth": 3, "exact": 0}, {"exact": 2}):
        searcher = load_bot(bot, **options)
        assert searcher.score_kind == "win" and searcher.analyse("-,-,-,-,-,-/-,-,-,-,-,- 1/6 w")[0] == 1


def test_search_on_a_modules_values_is_search_on_those_values():
    bot = freeze(Small())
    rows, actions, chances, children = arrays.successors(POSITIONS[:20])
    expected = np.zeros((20, 48))
    np.add.at(expected, (rows, actions), -chances * bot.values(children))
    legal = arrays.masks(POSITIONS[:20])
    assert load_bot(bot, depth=1).scores(POSITIONS[:20])[legal] == pytest.approx(expected[legal], abs=1e-4)


def test_a_network_without_values_says_so():
    bot = freeze(nn.Linear(112, 48))
    for ask in (lambda: bot.values(POSITIONS), lambda: load_bot(bot, depth=2)):
        with pytest.raises(InputError, match="values"):
            ask()


def test_a_module_plays_wherever_a_bot_does():
    module = Small()
    Pool().add(module)
    assert play_match(module, "greedy", 20).margin == play_match(freeze(module), "greedy", 20).margin


def test_a_saved_module_plays_without_torch(tmp_path):
    save_bot(freeze(Small()), tmp_path / "bot.safetensors")
    code = "import sys, rj_env; rj_env.play_match('.@sample', '.@depth=2@exact=0', 2, 3); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "False"


def test_the_mask_and_the_margin_follow_from_the_observation():
    assert np.array_equal(masks_of(SEEN), arrays.masks(POSITIONS))
    assert np.array_equal(margins_of(SEEN), arrays.margins(POSITIONS))


@pytest.mark.parametrize(
    ("reward", "unit"), [("dense", POINTS_TO_COME), ("margin", MARGIN), ("win", Unit("win", scale=25))]
)
def test_a_file_says_what_q_values_are(reward, unit):
    bot = freeze(Agent(Small(), Unit.of_returns(reward), q=True))
    best, content = bot.scores(POSITIONS).max(axis=1), to_bytes(bot, {"score_unit": "a note"})
    assert bot.network.unit.converted(best, arrays.margins(POSITIONS), unit) == pytest.approx(
        bot.values(POSITIONS), abs=1e-4
    )
    assert bot.network.score_unit == from_bytes(content).network.score_unit == unit


def test_an_agent_knows_its_objective_and_its_logits_have_no_unit():
    agent = Agent(Small(), Unit.of_returns("win"))
    assert (load_bot(agent).objective, load_bot(agent).network.score_unit) == ("win", None)
    with pytest.raises(InputError, match="Leave out objective='margin'"):
        freeze(agent, "margin")
