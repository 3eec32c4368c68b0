"""The package as a user gets it: built, installed outside the checkout, read-only or light."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from rj_env.bots import save_bot
from rj_training.export import export_onnx
from rj_training.networks import freeze

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files(folder):
    return {path.relative_to(folder) for path in folder.glob("rj_*/**/*") if "dist-info" not in str(path)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # the sdist, and the wheel from that
    return next(folder.glob("*.whl"))


def install(source, target):
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", target, source)
    return target


def test_the_wheel_trains_evaluates_exports_and_plays_from_a_read_only_folder(built, tmp_path):
    assert {"rj_env/py.typed", "rj_training/py.typed"} <= set(zipfile.ZipFile(built).namelist())
    site = install(built, tmp_path / "site")
    before = files(site)
    for path in site.rglob("*"):
        path.chmod(0o555)
    # -S leaves out the link to the checkout, and the libraries come by their path.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}

    def rj(arguments, typed=""):
        return run(
            sys.executable,
            "-B",
            "-S",
            "-m",
            "rj_training.cli",
            *arguments.split(),
            cwd=tmp_path,
            env=environment,
            input=typed,
        )

    rj("train quickstart steps=5e4 curves.points=1 --out run")
    assert json.loads(rj("eval run random --games 200 --json"))[0]["low"] > 0
    assert "endgames-v1" in rj("eval expert --regret")
    assert "standard-v1" in rj("compare published-v3 --out report")
    rj("export run --format onnx --out bot.onnx")
    rj("export run --format web --out page")
    assert (tmp_path / "page" / "index.html").exists()
    assert "White" in rj("play --white bot.onnx --black expert --dice 3")
    assert files(site) == before
    for path in site.rglob("*"):
        path.chmod(0o755)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone")
@pytest.mark.parametrize("part", ["", "#subdirectory=tools/light"])
def test_a_git_url_installs_the_same_files_as_the_wheel(part, built, tmp_path):
    from_git = install(f"git+{ROOT.as_uri()}{part}", tmp_path / "git")
    assert files(from_git) == files(install(built, tmp_path / "wheel"))


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """Runs a program of a new environment that has only the light install, in that environment's folder."""
    folder = tmp_path_factory.mktemp("light")
    venv.create(folder, symlinks=os.name != "nt")
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = [sys.executable, "-m", "pip", "--python", folder, "install", "--quiet", "--no-compile"]
    run(*pip, "-c", "constraints.txt", "./tools/light", cwd=ROOT, env=environment)

    def start(program, *arguments):
        command = [programs / program, *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return start


def test_the_light_install_has_every_environment_and_no_torch(light):
    code = """
import importlib, importlib.util, pkgutil, gymnasium, rj_env
for module in pkgutil.walk_packages(rj_env.__path__, "rj_env."):
    if not module.name.endswith(("pgx", "_jax", "minari", "openspiel")):
        importlib.import_module(module.name)
env = gymnasium.make("rj_env/RoughJustice-v0", opponent="expert", render_mode="rgb_array")
env.reset(seed=0)
print(env.render().shape, importlib.util.find_spec("torch"))
"""
    ran = light("python", "-c", code)
    assert ran.stdout == "(448, 704, 3) None\n", ran.stderr


def test_the_light_install_scores_a_torch_module_from_its_file_and_from_onnx(light, tmp_path, rj):
    torch.manual_seed(0)
    bot = freeze(torch.nn.Sequential(torch.nn.Linear(112, 16), torch.nn.LayerNorm(16), torch.nn.Linear(16, 48)))
    save_bot(bot, tmp_path / "bot.safetensors")
    export_onnx(bot, tmp_path / "bot.onnx")
    for name in ("bot.safetensors", "bot.onnx"):
        arguments = "eval", str(tmp_path / name), "greedy", "--games", "50", "--json"
        ran = light("rj", *arguments)
        assert ran.returncode == 0 and json.loads(ran.stdout) == json.loads(rj(*arguments).out), ran.stderr


def test_the_light_install_stores_runs_from_processes_at_once_and_compares_them(light):
    code = """
import sys
from rj_env.tasks import load_task
with load_task("early").run("results/mine", seed=int(sys.argv[1])) as run:
    run.submit("expert", steps=0)
"""
    with ThreadPoolExecutor() as threads:
        for ran in threads.map(lambda seed: light("python", "-c", code, seed), "012"):
            assert ran.returncode == 0, ran.stderr
    ran = light("rj", "compare", "results/mine", "published-v3", "--out", "report")
    assert re.search(r"^mine .* better ", ran.stdout, re.MULTILINE), ran.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "tournament random greedy --games 20",
        "solve --dice 1",
        "odds chicago",
        "eval greedy --losses --games 20",
        "export expert --format onnx --out expert.onnx",
        "export expert --format web --out page",
        "play --white club --black club",
    ],
)
def test_the_light_install_runs_what_needs_no_training(light, arguments):
    ran = light("rj", *arguments.split())
    assert ran.returncode == 0 and ran.stdout, ran.stderr


@pytest.mark.parametrize(
    "arguments",
    ["train td --out run", "benchmark baselines --out run", "plot run --out a.png"],
)
def test_a_command_that_needs_more_says_what_to_install(light, arguments):
    ran = light("rj", *arguments.split())
    assert ran.returncode == 2 and "light install" in ran.stderr and ran.stderr.endswith("pip install .\n")


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("rj_env.envs.pgx", 'pip install "./tools/light[jax]"'),
        *((f"rj_training.{name}", "light install") for name in ("algorithms", "networks", "sb3")),
    ],
)
def test_a_module_that_needs_more_says_what_to_install(light, module, words):
    assert words in light("python", "-c", f"import {module}").stderr.splitlines()[-1]
