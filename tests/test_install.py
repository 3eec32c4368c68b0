"""The package as a user gets it: built, installed outside the checkout, and read-only."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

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

    rj("train quickstart steps=3e4 curves.points=1 --out run")
    assert json.loads(rj("eval run random --games 200 --json"))[0]["low"] > 0
    assert "endgames-v1" in rj("eval expert --regret")
    rj("export run --format onnx --out bot.onnx")
    rj("export run --format web --out page")
    assert (tmp_path / "page" / "index.html").exists()
    assert "White" in rj("play --white bot.onnx --black expert --dice 3")
    assert files(site) == before
    for path in site.rglob("*"):
        path.chmod(0o755)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone")
def test_a_git_url_installs_the_same_files_as_the_wheel(built, tmp_path):
    assert files(install(f"git+{ROOT.as_uri()}", tmp_path / "git")) == files(install(built, tmp_path / "wheel"))
