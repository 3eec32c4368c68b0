"""Short runs of the examples for other libraries."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# Ray may not start, and one thread is the fastest for networks this small.
SETTINGS = {"RAY_ENABLE_AUTO_CONNECT": "0", "RAY_USAGE_STATS_ENABLED": "0", "OMP_NUM_THREADS": "1"}


def python_with(library):
    """The interpreter of the library's own environment, which is built if it is missing or out of date.

    It holds what the library adds or pins otherwise, and finds the rest, torch above all, in this environment.
    """
    folder, requirements = ROOT / f".venv-{library}", ROOT / "examples" / f"{library}-requirements.txt"
    python, stamp = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "installed.txt"
    wanted = requirements.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == wanted):
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (packages / "shared.pth").write_text(sysconfig.get_path("purelib"))
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "-e", ROOT, "-r", requirements]
        subprocess.run(install, check=True)
        stamp.write_bytes(wanted)
    return python


def lower_ends(python, example, *arguments):
    """Of the interval that the example prints for each opponent."""
    command = [python, ROOT / "examples" / example, *map(str, arguments)]
    ran = subprocess.run(command, env=os.environ | SETTINGS, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return {name: float(low) for name, low in re.findall(r"against (\w+)-v1: .* interval (\S+) to", ran.stdout)}


@pytest.mark.parametrize(
    ("example", "library", "steps"),
    [
        ("torchrl_masked.py", None, 30_000),
        ("rllib_masked.py", "rllib", 16_000),
        ("tianshou_pettingzoo.py", "tianshou", 30_000),
    ],
)
def test_a_short_run_learns_to_beat_random_and_greedy(example, library, steps):
    ends = lower_ends(python_with(library) if library else sys.executable, example, steps)
    assert ends["random"] > 30 and ends["greedy"] > 15


def test_tree_search_beats_random():
    assert lower_ends(sys.executable, "openspiel_mcts.py", 30, 30, "random")["random"] > 0


def test_a_clone_of_expert_beats_random_and_greedy(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    ends = lower_ends(sys.executable, "clone_expert.py", 800)
    assert ends["random"] > 30 and ends["greedy"] > 15


def test_the_python_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/libraries.md").read_text(encoding="utf-8"), re.DOTALL)
    for block in blocks:
        exec(block, {})
        assert capsys.readouterr().out
    assert blocks
