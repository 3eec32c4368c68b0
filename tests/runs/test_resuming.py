import itertools
import json
import shutil
import sys
import types
from pathlib import Path

import pytest
import torch
import yaml

from rj_env import InputError
from rj_env.bots import save_bot
from rj_training import config
from rj_training.algorithms import pqn, resolved, train
from rj_training.runs import RunWarning
from rj_training.runs.checkpoint import read_checkpoint
from rj_training.runs.curves import read_curves
from rj_training.runs.folder import RunFolder
from tests.positions import EXAMPLE
from tests.runs.players import linear
from tests.small_runs import SMALL, stop_at

RELEASED = Path(__file__).parents[1] / "released" / "1.0.0"
OWN = """
from typing import ClassVar
from rj_training import runs
from tests.runs.players import linear

class Settings(runs.Settings):
    code_keys: ClassVar = ("part",)
    part: str = "none"
    {more}

def train(settings, state):
    steps = state["steps"] if state else 0
    while True:
        yield runs.Progress(steps, linear(-1), {{}}, lambda: {{"steps": steps, "network": {{}}}})
        steps += 1
"""
NETWORK = """
import torch
class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(112, 49)
    def forward(self, observations):
        outputs = torch.{}(super().forward(observations))
        return outputs[:, :48], outputs[:, 48]
"""
RIVAL = "def play(observations, masks):\n    return masks.argmax(axis=1)\n"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored(folder):
    return yaml.safe_load((Path(folder) / "config.yaml").read_text())


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module in the working folder, to be imported afresh as by a new process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    names = set()

    def write(name, text):
        Path(f"{name}.py").write_text(text)
        sys.path_importer_cache.pop(str(tmp_path), None)
        sys.modules.pop(name, None)
        names.add(name)

    write("learner", OWN.format(more=""))
    yield write
    for name in names:
        sys.modules.pop(name, None)


def own(*overrides, steps=2, out="run", source=None):
    source = source or {"algorithm": "learner:train", "dice": 2, "curves": {"opponents": [], "games": 4, "points": 1}}
    train(source, out, [f"steps={steps}", *overrides], resume=True)
    assert read_curves(out)[-1]["steps"] == steps


@pytest.mark.parametrize("missing", [["config.yaml"], ["config.yaml", "checkpoint.pt"], ["run.json"]])
def test_any_part_of_a_run_is_a_run(missing, tmp_path):
    train(SMALL["td"], tmp_path, ["steps=64"])
    for name in missing:
        (tmp_path / name).unlink()
    before = files(tmp_path)
    for overrides, resume in (([], False), (["curves.opponents=gredy"], False), (["dice=2"], True)):
        with pytest.raises(InputError):
            train(SMALL["td"], tmp_path, overrides, resume=resume)
        assert files(tmp_path) == before


def test_the_checkpoint_knows_its_settings(tmp_path):
    train(SMALL["td"], tmp_path, ["steps=64"])
    path = tmp_path / "config.yaml"
    path.write_text(path.read_text().replace("games: 8", "games: 6"))
    with pytest.raises(InputError, match=r"curves.games \(8 then, 6 now\)"):
        train(path, tmp_path, resume=True)
    path.unlink()
    train(SMALL["td"], tmp_path, resume=True)
    assert stored(tmp_path)["curves"]["games"] == 8


def test_a_first_release_run_is_held_to_its_bots_notes_and_its_weights(tmp_path):
    run = shutil.copytree(RELEASED / "runs" / "td", tmp_path / "run")
    path = run / "config.yaml"
    path.write_text(path.read_text().replace("dice: 3", "dice: 4"))
    with pytest.raises(InputError, match=r"dice \(3 then, 4 now\)"):
        train(path, run, resume=True)
    path.write_text(path.read_text().replace("dice: 4", "dice: 3").replace("- 2", "- 5"))
    with pytest.raises(InputError, match="do not fit the network"):
        train(path, run, resume=True)
    path.unlink()
    with pytest.raises(InputError, match="Put it back"):
        train(SMALL["td"], run, resume=True)


@pytest.mark.parametrize(
    "stopped", sorted(RELEASED.parent.glob("*/runs/*")), ids=lambda path: f"{path.parts[-3]}-{path.name}"
)
def test_a_released_run_keeps_its_settings_whatever_the_defaults_become(stopped):
    then = config.flat(stored(stopped))
    now = resolved(then["algorithm"], (), RunFolder(stopped))[0]
    assert (then | {"version": now.version}).items() <= config.flat(now.model_dump()).items()
    assert config.flat(now.model_dump()).keys() == config.flat(RunFolder(stopped).stored_settings()).keys()


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "td"])
def test_a_first_release_run_resumes_by_a_presets_name_twice(algorithm, tmp_path):
    run = shutil.copytree(RELEASED / "runs" / algorithm, tmp_path / "run")
    with pytest.raises(KeyboardInterrupt):
        train(algorithm, run, resume=True, watch=stop_at(256))
    train("quickstart", run, resume=True)
    assert (stored(run)["algorithm"], stored(run)["optimiser"], read_curves(run)[-1]["steps"]) == (
        algorithm,
        "adam",
        384,
    )


def test_a_changed_default_a_new_key_and_a_tuned_preset_leave_a_stored_run_as_it_was(tmp_path, monkeypatch):
    preset, run = tmp_path / "preset.yaml", tmp_path / "run"
    monkeypatch.setattr("rj_training.config.reading.presets", lambda: {"shipped": preset})
    preset.write_text(yaml.safe_dump(SMALL["pqn"]))
    whole = train("shipped", tmp_path / "whole").analyse(EXAMPLE)
    with pytest.raises(KeyboardInterrupt):
        train("shipped", run, watch=stop_at(64))

    class Later(pqn.Settings):
        trace: float = 0.1
        new_key: int = 1

    monkeypatch.setattr(pqn, "Settings", Later)
    preset.write_text(yaml.safe_dump(SMALL["pqn"] | {"optimiser": "adam"}))
    with pytest.raises(InputError, match=r"optimiser \(muon then, adam now\)"):
        train("shipped", run, ["optimiser=adam"], resume=True)
    assert train("shipped", run, resume=True).analyse(EXAMPLE) == whole
    assert train(SMALL["pqn"], run, resume=True).analyse(EXAMPLE) == whole
    assert train(SMALL["pqn"], tmp_path / "fresh").analyse(EXAMPLE) != whole


def test_another_learners_run_is_not_resumed():
    with pytest.raises(InputError, match="holds a run of td, not of pqn"):
        resolved("pqn", (), RunFolder(RELEASED / "runs/td"))


def test_a_stored_config_cannot_grant_trust(tmp_path):
    (tmp_path / "run.json").write_text('{"version": 1, "starts": []}')
    (tmp_path / "config.yaml").write_text("algorithm: pqn\nopponents: [greedy+model.zip@trusted]")
    with pytest.raises(InputError, match=r"given opponents again.*cannot grant trust"):
        resolved("pqn", (), RunFolder(tmp_path))
    assert resolved("pqn", ["opponents=greedy+model.zip@trusted"], RunFolder(tmp_path))[0].opponents


def test_a_network_that_a_notebook_has_redefined_is_refused(tmp_path, monkeypatch):
    def run(activation, steps):
        exec(NETWORK.format(activation), vars(notebook))
        train(SMALL["pqn"] | {"network": notebook.Net, "steps": steps}, tmp_path, resume=True)

    monkeypatch.setitem(sys.modules, "notebook", notebook := types.ModuleType("notebook"))
    run("relu", 64)
    with pytest.raises(InputError, match="notebook:Net in network"):
        run("tanh", 128)
    run("relu", 128)


def test_a_run_folder_holds_no_secret_and_no_home_path(module, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["sweep.py", "--key=SECRET"])
    module("keys", "KEY = 'SECRET'")
    module("rival", "import keys\n" + RIVAL)
    save_bot(linear(-1), "other.safetensors")
    own(f"curves.opponents=rival:play,{tmp_path}/other.safetensors")
    assert {path.name for path in Path("run/code").rglob("*.py")} == {"learner.py", "rival.py"}
    assert not [path for path, text in files(Path("run")).items() if b"SECRET" in text or bytes(tmp_path) in text]


@pytest.mark.parametrize("name", ["rival", "rival@sample", "greedy+rival@sample", "rival/bot.safetensors", "loads:bot"])
def test_another_bot_under_the_same_name_is_refused(name, module):
    def replace(bias):
        save_bot(linear(bias), "rival/bot.safetensors")
        module("loads", "from rj_env import load_bot\nbot = load_bot('rival')")

    Path("rival").mkdir()
    replace(-1)
    own(f"curves.opponents={name}")
    replace(-2)
    with pytest.raises(InputError, match=r"not what it was .* in curves\.opponents"):
        own(f"curves.opponents={name}", steps=3)
    replace(-1)
    own(f"curves.opponents={name}", steps=3)


def test_resuming_from_another_folder_meets_the_same_onnx_bot_or_none(tmp_path, monkeypatch):
    def attempt(folder, bot, steps):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        shutil.copy(RELEASED / bot, "rival.onnx")
        train(SMALL["ppo"], tmp_path / "run", ["pool.fixed=rival.onnx", f"steps={steps}"], resume=True)

    attempt("first", "policy.onnx", 64)
    with pytest.raises(InputError, match=r"rival\.onnx in pool\.fixed"):
        attempt("other", "value.onnx", 128)
    attempt("same", "policy.onnx", 128)


@pytest.mark.parametrize("key", ["curves.opponents", "part"])
def test_changed_code_is_refused_but_a_comment_is_no_change(key, module):
    module("rules_of_thumb", RIVAL)
    module("rival", "from rules_of_thumb import play")
    own(f"{key}=rival:play")
    module("rules_of_thumb", "# The first legal move.\n" + RIVAL)
    own(f"{key}=rival:play", steps=3)
    module("rules_of_thumb", RIVAL.replace("masks.", "(masks * range(48))."))
    with pytest.raises(InputError, match=f"rival:play in {key}"):
        own(f"{key}=rival:play", steps=4)


def test_a_mended_algorithm_resumes_with_a_warning_and_a_record(module):
    own()
    module("learner", OWN.format(more="pass"))
    with pytest.warns(RunWarning, match="code of learner:train has changed since step 2"):
        own(steps=3)
    assert len({start["code"] for start in json.loads(Path("run/run.json").read_text())["starts"]}) == 2


def test_a_run_killed_before_its_first_checkpoint_starts_over(tmp_path, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "save", killed)
        train(SMALL["td"], tmp_path)
    train(SMALL["td"], tmp_path, resume=True)
    assert len(read_curves(tmp_path)) == 4


def test_a_checkpoint_of_weights_alone_is_read_but_not_resumed(module):
    own()
    RunFolder("run").keep_only_weights()
    assert read_checkpoint("run")["state"] == {"network": {}}
    with pytest.raises(InputError, match="start_from=run"):
        own(steps=3)


def test_a_checkpoint_that_cannot_be_read_says_why(tmp_path):
    whole = {"version": 1, "steps": 0, "seconds": 0.0, "curves": [], "state": {}}
    for folder, cause in ((tmp_path / "absent", "not a folder"), (tmp_path, r"has no checkpoint\.pt")):
        with pytest.raises(InputError, match=cause):
            read_checkpoint(folder)
    for content, cause in [
        (whole | {"version": 4}, "newer"),
        (whole | {"state": Path()}, "not a checkpoint"),
        ({"version": 1}, "not a checkpoint"),
    ]:
        torch.save(content, tmp_path / "checkpoint.pt")
        with pytest.raises(InputError, match=cause):
            read_checkpoint(tmp_path)


def test_a_run_with_the_longest_list_of_rules_can_be_read_again(tmp_path):
    sets = itertools.islice(itertools.product((2, 3), range(61), range(6), range(6)), 4096)
    rules = ",".join(f"bonus{bonus}-height{height}-points{x}{y}3456" for height, bonus, x, y in sets)
    train(SMALL["pqn"], tmp_path, ["dice=2", "steps=64", f"rules={rules}"])
    train(tmp_path / "config.yaml", tmp_path, ["steps=128"], resume=True)
    assert stored(tmp_path)["rules"].count(",") == 4095
