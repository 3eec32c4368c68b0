"""The Makefile's way to a virtual environment."""

import os
import runpy
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "tools" / "make_venv.py"))


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_the_light_recipe_is_the_main_one_with_fewer_libraries():
    main, light = project(ROOT), project(ROOT / "tools" / "light")
    assert all(light[key] == main[key] for key in ("name", "version", "requires-python", "scripts"))
    assert set(light["dependencies"]) < set(main["dependencies"])
    assert all(main["optional-dependencies"][name] == extra for name, extra in light["optional-dependencies"].items())


def test_make_accepts_the_pythons_that_the_package_does():
    assert project(ROOT)["requires-python"] == f">=3.{SCRIPT['OLDEST']},<3.{SCRIPT['NEWEST'] + 1}"


@pytest.mark.parametrize("minor", [10, 15])
def test_another_python_is_refused_before_anything_is_made(minor, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.version_info", (3, minor, 0))
        message = SCRIPT["main"](tmp_path / ".venv")
    assert "needs Python 3.11 to 3.14" in message and "make PYTHON=" in message and not any(tmp_path.iterdir())


def index_with_a_torch(folder, version):
    """The URL of an index that holds one empty build."""
    (folder / "torch").mkdir(parents=True)
    name, info = f"torch-{version}-py3-none-any.whl", f"torch-{version}.dist-info"
    with zipfile.ZipFile(folder / "torch" / name, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    (folder / "torch" / "index.html").write_text(f'<!DOCTYPE html><a href="{name}">{name}</a>')
    return folder.as_uri()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="stands a shell script in for Python")
def test_make_replaces_a_wrong_pythons_venv_keeps_a_good_one_and_takes_torch_from_the_given_index(tmp_path):
    (tmp_path / "tools").mkdir()
    for name in ("Makefile", "constraints.txt", "tools/make_venv.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "tools"\nversion = "1"\ndependencies = ["torch"]\n'
    )
    (tmp_path / "tools" / "__init__.py").touch()
    venv = tmp_path / ".venv"
    (venv / "bin").mkdir(parents=True)
    (venv / "pyvenv.cfg").write_text("version = 3.10.0\n")
    (venv / "bin" / "python").write_text("#!/bin/sh\nexit 1\n")
    (venv / "bin" / "python").chmod(0o755)
    pins = dict(line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line)
    version = f"{pins['torch']}+standin"

    command = ["make", ".venv/ready", f"TORCH_INDEX={index_with_a_torch(tmp_path / 'index', version)}"]
    assert "anew" in subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert SCRIPT["main"](venv) == 0
    assert [path.name for path in venv.glob("lib/*/site-packages/torch*")] == [f"torch-{version}.dist-info"]
