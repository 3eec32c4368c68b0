import importlib
import sys
import types

import pytest

from rj_env import InputError
from rj_env.own_code import code_of
from rj_env.plugins import reference_to

SOURCE = """
import dataclasses, enum, functools
WIDTH, CALLS = 1, []
DEPTH = 2
SIZES = [3]
LOG = []
COUNT = 0
class Colour(enum.Enum):
    RED = 0
@dataclasses.dataclass
class Part:
    size: int = 4
@functools.cache
def helper():
    return [x + 5 for x in SIZES]
class Net:
    def __init__(self, width=6, *, depth=7):
        global COUNT
        COUNT += 1
        LOG.append(1)
    @staticmethod
    def forward():
        return helper(), Part(), DEPTH, 8
"""
EDITS = [(str(number), "99") for number in range(2, 9)]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = set(sys.modules)

    def write(path, text):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(text.encode())
        importlib.invalidate_caches()

    yield write
    for name in set(sys.modules) - before:
        if name.startswith("my_"):
            del sys.modules[name]


def test_a_modules_files_are_those_of_the_user_that_it_imports(write, tmp_path):
    files = {
        "my_lab/__init__.py": "",
        "my_lab/agent.py": "import numpy, rj_env\nfrom . import nets\ndef train():\n    from my_tools.late import x",
        "my_lab/nets.py": "def build():\n    from .layers import Layer",
        "my_lab/layers.py": "import my_lab.nets",
        "my_tools/late.py": "x = (",
    }
    for path, text in (files | {"my_lab/unused.py": "", "unused.py": ""}).items():
        write(path, text)
    code = code_of("my_lab.agent:train")
    assert (code.files, code.named_file) == ({path: text.encode() for path, text in files.items()}, "my_lab/agent.py")
    (tmp_path / "my_lab-1.0.dist-info").mkdir()
    assert set(code_of("my_lab.agent:train").files) == set(files) - {"my_tools/late.py"}


def test_an_edit_counts_only_once_it_is_reloaded(write):
    write("my_net.py", SOURCE)
    first = code_of("my_net:Net")
    write("my_net.py", edited := SOURCE.replace("8", "9"))
    assert code_of("my_net:Net") == first
    earlier = sys.modules["my_net"].Net
    importlib.reload(sys.modules["my_net"])
    second = code_of("my_net:Net")
    assert second.files == {"my_net.py": edited.encode()} and second.digest != first.digest
    assert code_of(reference_to(earlier)).files == {}
    reference_to(sys.modules["my_net"].Net)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_between_the_import_and_the_first_look_is_refused(edit, write):
    write("my_net.py", SOURCE)
    write("my_top.py", "from my_net import Net")
    importlib.import_module("my_top")
    write("my_net.py", SOURCE.replace(*edit))
    with pytest.raises(InputError, match=r"my_net\.py has changed.*reload\(my_net\)"):
        code_of("my_top:Net")
    importlib.reload(sys.modules["my_net"])
    assert code_of("my_top:Net").named_file == "my_top.py"


def test_comments_and_running_the_code_are_no_edit(write):
    write("my_net.py", SOURCE)
    importlib.import_module("my_net").Net()
    write("my_net.py", "# A comment.\n" + SOURCE)
    assert list(code_of("my_net:Net").files) == ["my_net.py"]


@pytest.fixture
def digest(monkeypatch):
    def digest(source):
        monkeypatch.setitem(sys.modules, "notebook", types.ModuleType("notebook"))
        exec(source, vars(sys.modules["notebook"]))
        return code_of("notebook:Net").digest

    return digest


@pytest.mark.parametrize(
    "cell",
    ["import my_net\nclass Net(my_net.Net): pass", "import functools, my_net\nNet = functools.partial(my_net.Net)"],
)
def test_a_notebooks_class_changes_with_the_users_module_that_it_uses(cell, digest, write):
    write("my_net.py", SOURCE)
    first = digest(cell)
    write("my_net.py", SOURCE.replace("8", "9"))
    assert digest(cell) == first
    importlib.reload(sys.modules["my_net"])
    assert digest(cell) != first


def test_a_notebooks_class_has_the_digest_of_all_that_it_uses(digest):
    assert digest(SOURCE) == digest(f"# A comment.\n{SOURCE}\nUNUSED = 1")
    assert len({digest(SOURCE), *(digest(SOURCE.replace(*edit)) for edit in EDITS)}) == 1 + len(EDITS)


def test_the_running_script_may_hold_secrets_and_is_not_kept(write, tmp_path, monkeypatch):
    write("script.py", SOURCE)
    monkeypatch.setitem(sys.modules, "__main__", script := types.ModuleType("__main__"))
    script.__file__ = str(tmp_path / "script.py")
    exec(compile(SOURCE, script.__file__, "exec"), vars(script))
    assert code_of("__main__:Net")[1:] == ({}, None)
