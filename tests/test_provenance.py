import sys

import pytest

import rj_env
from rj_env.provenance import command, machine, without_home


@pytest.fixture(autouse=True)
def home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")


@pytest.mark.parametrize(
    ("given", "recorded"),
    [
        (["/home/ann/bin/rj", "train", "start_from=/home/ann/a"], ["rj", "train", "start_from=~/a"]),
        (["/src/rj_training/cli/__main__.py", "train"], ["rj", "train"]),
        (["/home/ann/sweep.py", "--key=secret"], ["sweep.py"]),
    ],
)
def test_only_our_own_arguments_are_recorded(given, recorded, monkeypatch):
    monkeypatch.setattr(sys, "argv", given)
    assert command() == recorded


def test_only_the_home_folder_becomes_a_tilde(monkeypatch):
    assert without_home("No file '/home/ann/a', /home/ann") == "No file '~/a', ~"
    assert without_home(others := "/home/anna/a /mnt/home/ann/a") == others
    monkeypatch.setenv("HOME", "/")
    assert without_home("/a / b") == "/a / b"


def test_a_library_that_is_not_installed_is_left_out(monkeypatch):
    monkeypatch.setattr("rj_env.provenance._LIBRARIES", ("numpy", "not-installed"))
    assert list(machine()["versions"]) == ["python", "rj-env", "numpy"]


def test_the_release_is_that_of_the_code_and_not_of_the_last_install(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda name: "0.0.1")
    versions = machine()["versions"]
    assert (versions["rj-env"], versions["numpy"]) == (rj_env.__version__, "0.0.1")
