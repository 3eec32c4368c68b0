import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from rj_env import InputError, load_bot
from rj_env.game import arrays
from rj_training.export import export_onnx
from rj_training.sb3 import as_bot

POSITIONS = arrays.openings(50, seed=5)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.position = nn.Parameter(torch.randn(7, 16))  # named as the file's input is
        self.encoder = nn.TransformerEncoderLayer(16, 2, 8, batch_first=True)
        self.frozen = nn.BatchNorm1d(112).eval()
        self.head = nn.Sequential(nn.BatchNorm1d(112), nn.Dropout(), nn.Linear(112, 48))

    def forward(self, observations):
        blocks = self.encoder(self.frozen(observations).view(observations.shape[0], 7, 16) + self.position)
        return self.head(blocks.flatten(1)) + observations[:, :48]


class Formula(nn.Module):
    def __init__(self, formula):
        super().__init__()
        self.formula = formula

    def forward(self, observations):
        return self.formula(observations)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_module_exports_as_in_evaluation_and_is_left_as_found(dtype, tmp_path):
    module = Attention().to(dtype)
    modes = [part.training for part in module.modules()]
    export_onnx(module, tmp_path / "bot.onnx")
    assert [part.training for part in module.modules()] == modes
    assert module.head[0].num_batches_tracked == 0
    assert b".py" not in (tmp_path / "bot.onnx").read_bytes()

    expected = module.eval()(torch.tensor(arrays.observe(POSITIONS), dtype=dtype)).detach().numpy()
    expected = np.where(arrays.masks(POSITIONS), expected, -np.inf)
    np.testing.assert_allclose(load_bot(tmp_path / "bot.onnx").scores(POSITIONS), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Linear(100, 48), r"observations \[n, 112\].*fails"),
        (nn.Linear(112, 47), r"gives \[3, 47\]"),
        (Formula(lambda seen: {"logits": seen[:, :48]}), "returns a dict"),
        (Formula(lambda seen: seen[:, :48] * torch.nan), "NaN"),
        (Formula(lambda seen: seen[:, :48] - 2e9), "above -1e9"),
        (Formula(lambda seen: seen[:, :48] + torch.rand_like(seen[:, :48])), "disagrees"),
        (Formula(lambda seen: seen[:, :48] * (1 if seen[:, 96].std() == 0 else -1)), "disagrees"),
        (Formula(lambda seen: seen[:, :48].reshape(len(seen), 48)), r"x.shape\[0\] for len"),
        (Formula(lambda seen: torch.special.i0e(seen[:, :48])), "torch cannot write.*i0e"),
    ],
)
def test_an_unfit_module_is_refused(module, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export_onnx(module, tmp_path / "bot.onnx")
    assert module.training
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("activation", [nn.Tanh, nn.GELU])
@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, DQN])
def test_an_sb3_model_keeps_its_moves_and_its_normaliser(algorithm, activation, tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gym.make("rj_env/RoughJustice-v0")]), clip_obs=2)
    env.obs_rms.update(arrays.observe(POSITIONS))
    options = {"buffer_size": 10} if algorithm is DQN else {}
    model = algorithm("MlpPolicy", env, policy_kwargs={"activation_fn": activation}, seed=0, **options)
    export_onnx(model, tmp_path / "bot.onnx")
    assert np.array_equal(load_bot(tmp_path / "bot.onnx").act(POSITIONS), load_bot(model).act(POSITIONS))


def test_a_saved_sb3_model_exports_from_python_and_the_command(rj, tmp_path):
    MaskablePPO("MlpPolicy", gym.make("rj_env/RoughJustice-v0"), seed=0).save(saved := tmp_path / "model.zip")
    export_onnx(f"{saved}@trusted", tmp_path / "python.onnx")
    assert rj("export", f"{saved}@trusted", "--out", tmp_path / "command.onnx").status == 0
    assert (tmp_path / "python.onnx").read_bytes() == (tmp_path / "command.onnx").read_bytes()
    assert np.array_equal(load_bot(tmp_path / "python.onnx").act(POSITIONS), as_bot(saved).act(POSITIONS))
