import errno
import itertools
import json
import re
import shutil
import socket
import threading
import webbrowser
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest
from torch import nn

from rj_env.bots import PolicyBot, ValueBot, bot_file, load_bot, save_bot
from rj_env.bots.ladder import FORESIGHT, expert_network
from rj_env.errors import InputError, RunWarning
from rj_env.upgrade import bot_files
from rj_training.export import serving
from rj_training.export.web import export_web, site
from tests.export.odd_modules import Module, Transformer, rows_for_the_win

EASIER = ["random", "greedy", "novice", "club"]


def policy(*hidden):
    sizes, random = [112, *hidden, 48], np.random.default_rng(0)
    layers = [(random.normal(size=(m, n)), random.normal(size=m)) for n, m in itertools.pairwise(sizes)]
    return PolicyBot(layers, "tanh")


def trained():
    return ValueBot(expert_network().scaled(0.987))


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def settings_of(bot):
    return json.loads(site(bot)["settings.json"])


@pytest.mark.parametrize("bot", [lambda: "expert", trained, lambda: policy(256, 256)], ids=["expert", "td", "policy"])
def test_the_folder_is_under_5_mb_and_lists_its_files(bot, tmp_path):
    export_web(bot(), tmp_path / "new" / "site")
    files = contents(tmp_path / "new" / "site")
    assert sum(map(len, files.values())) < 5_000_000
    assert sorted(json.loads(files["settings.json"])["files"]) == sorted(files)
    assert [entry.name for entry in (tmp_path / "new").iterdir()] == ["site"]


def test_the_page_refers_only_to_its_own_files_by_relative_paths():
    files = site("expert")
    references = [
        (Path("/site", name).parent / target).resolve()
        for name, content in files.items()
        for target in re.findall(
            r'(?:href=|src=|import\(|^import .* from |url\()"(?!data:)([^"]+)"', content.decode("latin-1"), re.M
        )
    ]
    assert len(references) > 40
    assert set(references) <= {Path("/site", name).resolve() for name in files}


@pytest.mark.parametrize("name", [*EASIER, "expert"])
def test_a_level_starts_the_page_at_itself_whatever_it_is_called(name):
    files = site(load_bot(name).named("other"))
    settings = json.loads(files["settings.json"])
    assert (settings["level"], [level["id"] for level in settings["levels"]]) == (name, [*EASIER, "expert"])
    assert {level["id"]: level["foresight"] for level in settings["levels"] if "foresight" in level} == FORESIGHT
    assert files["value.bin"] == bot_file.to_bytes(load_bot("expert"))


@pytest.mark.parametrize("bot", [trained, rows_for_the_win, lambda: policy(8)], ids=["td", "for the win", "policy"])
def test_any_other_bot_stands_beside_expert_who_gives_the_hints(bot):
    files = site(bot())
    settings = json.loads(files["settings.json"])
    assert (settings["level"], [level["id"] for level in settings["levels"]]) == ("bot", [*EASIER, "expert", "bot"])
    assert files[settings["value"]] == bot_file.to_bytes(load_bot("expert"))


def test_the_modules_read_the_newest_bot_file():
    assert f"const FORMAT_VERSION = {bot_files.VERSION};" in site("club")["engine/bot-file.js"].decode()


@pytest.mark.parametrize(
    ("learned", "named", "first"),
    [(None, None, 12), (4, None, 4), (4, 12, 12), ("3v5", None, {"white": 5, "black": 3, "spread": 0})],
)
def test_the_first_game_has_the_dice_that_are_named_or_else_the_bots_own(learned, named, first):
    bot = policy(8).with_learned(learned, None) if learned else policy(8)
    assert json.loads(site(bot, named)["settings.json"])["dice"] == first


def test_a_graph_goes_into_the_folder_in_the_same_bytes_each_time_and_without_its_names():
    module = Transformer()
    files = site(module)
    assert files == site(module)
    assert b"encoder" not in files["bot.json"]
    assert len(files["bot.bin"]) < 6 * sum(weight.numel() for weight in module.parameters())


def test_an_sb3_model_and_its_zip_export_alike(tmp_path):
    from sb3_contrib import MaskablePPO

    from rj_training.sb3 import RoughJusticeVecEnv

    model = MaskablePPO("MlpPolicy", RoughJusticeVecEnv(2), seed=0)
    model.save(tmp_path / "mine.zip")
    assert site(model)["bot.bin"] == site(f"{tmp_path}/mine.zip@trusted")["bot.bin"]
    assert settings_of(f"{tmp_path}/mine.zip@trusted")["levels"][-1]["name"] == "mine"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("/home/someone/runs/ppo/", "ppo"),
        (r"C:\Users\someone\best.safetensors", "best"),
        ("td/bot.safetensors", "td"),
        (r"runs\td\bot.safetensors@sample", "td"),
        ("./bot.safetensors", "bot"),
        ("bot.safetensors", "bot"),
        ("~/bot.safetensors", "bot"),
        (str(Path.home() / "bot.safetensors"), "bot"),
        ("runs/ppo/@sample", "ppo"),
        ("runs/pqn@depth=1", "pqn"),
        ("..", "bot"),
        ("runs/Expert", "Expert (trained)"),
        ('<img src=x>"\n\u2028é\udcff', '<img src=x>" é\udcff'),
        ("x" * 500, "x" * 31 + "…"),
    ],
    ids=ascii,
)
def test_a_name_is_cut_to_its_last_part_and_goes_only_into_the_settings(name, shown):
    files, plain = site(policy(8).named(name)), site(policy(8))
    assert json.loads(files.pop("settings.json"))["levels"][-1]["name"] == shown
    assert files.items() <= plain.items()


@pytest.mark.parametrize(
    ("bot", "remedy"),
    [
        (lambda: "master", "searches.*that is expert"),
        (lambda: "expert@exact=4", "solves.*without @depth and @exact"),
        (lambda: load_bot(trained(), depth=2), "without @depth and @exact"),
        (lambda: "perfect", "solver.*Export expert"),
        (lambda: "expert+club", "team. Export each member"),
        (lambda: lambda observations, masks: masks.argmax(axis=1), "Python code.*torch module"),
        (lambda: type("Changed", (ValueBot,), {"scores": abs})(expert_network()), "has its own scores"),
        (lambda: load_bot(Transformer(), depth=2), "without @depth and @exact"),
        (lambda: load_bot(Transformer(), simulations=8), "the bare policy"),
        (lambda: Module(lambda x, scoring: scoring(x).sort()[0], nn.Linear(112, 48)), "export Module as .* 'TopK'"),
    ],
)
def test_what_the_page_cannot_play_is_refused_with_a_remedy(bot, remedy, tmp_path):
    with pytest.raises(InputError, match=remedy):
        export_web(bot(), tmp_path / "site")
    assert not list(tmp_path.iterdir())


def test_an_empty_folder_or_an_earlier_export_is_replaced(tmp_path):
    export_web(policy(8), tmp_path)
    (tmp_path / ".DS_Store").touch()
    export_web("club", tmp_path, dice=5)
    assert contents(tmp_path) == site("club", dice=5) | {".DS_Store": b""}


@pytest.mark.parametrize("name", ["index.html", "style/page.css", "settings.json", "value.bin"])
def test_an_edited_export_is_left_alone(name, tmp_path):
    export_web("club", tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(b"1", b"2", 1))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} has been edited"):
        export_web("expert", tmp_path)
    assert contents(tmp_path) == before


def test_an_export_without_checksums_is_kept_as_a_copy(tmp_path):
    old = {"settings.json": b'{"format": "rj-web", "files": ["settings.json", "old.js"]}', "old.js": b"mine"}
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    with pytest.warns(RunWarning, match="a copy of it is in"):
        export_web("club", tmp_path)
    export_web("expert", tmp_path)
    assert contents(tmp_path) == site("expert") | {f"earlier-exports/1/{name}": old[name] for name in old}


@pytest.mark.parametrize(
    ("exported", "name", "content"),
    [
        (False, "index.html", "mine"),
        (False, "settings.json", '{"format": "mine", "files": ["settings.json"]}'),
        (False, "settings.json", "[1]"),
        (True, "CNAME", "mine"),
        (True, "ui/mine.js", "mine"),
    ],
)
def test_a_folder_with_anything_else_in_it_is_left_alone(exported, name, content, tmp_path):
    if exported:
        export_web("expert", tmp_path)
    (tmp_path / name).write_text(content)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{Path(name).name} is not part of an earlier export"):
        export_web("greedy", tmp_path)
    assert contents(tmp_path) == before


def test_a_run_folder_and_what_a_link_leads_to_are_left_alone(tmp_path):
    (tmp_path / "run").mkdir()
    save_bot(policy(8), tmp_path / "run" / "bot.safetensors")
    before = contents(tmp_path / "run")
    with pytest.raises(InputError, match=r"bot\.safetensors is not part"):
        export_web(tmp_path / "run", tmp_path / "run")
    export_web("club", tmp_path / "site")
    shutil.rmtree(tmp_path / "site" / "ui")
    (tmp_path / "site" / "ui").symlink_to(tmp_path / "run")
    with pytest.raises(InputError, match="ui is not part"):
        export_web("club", tmp_path / "site")
    assert contents(tmp_path / "run") == before


def test_a_file_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        export_web("expert", "file")
    with pytest.raises(OSError, match="file/site"):
        export_web("expert", "file/site")
    assert contents(tmp_path) == {"file": b"mine"}


@pytest.mark.parametrize(("method", "failing"), [("write_bytes", "value.bin"), ("rename", "value.bin")])
def test_a_failure_keeps_the_earlier_export(method, failing, tmp_path, monkeypatch):
    export_web("expert", tmp_path / "site")
    before, original = contents(tmp_path), getattr(Path, method)

    def fail(path, argument):
        if path.name.endswith(failing):
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(path, argument)

    monkeypatch.setattr(Path, method, fail)
    with pytest.raises(OSError, match=r"Cannot write .*site: No space"):
        export_web("greedy", tmp_path / "site")
    assert contents(tmp_path) == before


def test_serving_prints_opens_and_answers_on_loopback_until_interrupted(monkeypatch, capsys):
    opened, answers, browser_called = [], {}, threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda address: (opened.append(address), browser_called.set()))

    def visit(server):
        assert server.server_address[0] == "127.0.0.1"
        for path in ("/", "/ui/main.js?v=1", "/style/page.css", "/settings.json", "/value.bin", "/../web.py"):
            connection = HTTPConnection(*server.server_address)
            connection.request("GET", path)
            server.handle_request()
            with connection.getresponse() as answer:
                answers[path] = answer.status, answer.headers.get_content_type(), answer.read()
        raise KeyboardInterrupt

    monkeypatch.setattr(serving.PageServer, "serve_forever", visit)
    serving.serve("club", port=0, dice=5)
    files = site("club", dice=5)
    assert answers.pop("/../web.py")[0] == 404
    assert list(answers.values()) == [
        (200, "text/html", files["index.html"]),
        (200, "text/javascript", files["ui/main.js"]),
        (200, "text/css", files["style/page.css"]),
        (200, "application/json", files["settings.json"]),
        (200, "application/octet-stream", files["value.bin"]),
    ]
    assert browser_called.wait(60)
    assert opened == capsys.readouterr().out.split()


def test_a_busy_or_impossible_port_gets_a_message():
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match=r"in use.*--port"):
        serving.serve("expert", port=busy.getsockname()[1], open_browser=False)
    with pytest.raises(InputError, match="port must be a whole number"):
        serving.serve("expert", port=70_000)
