import codecs
import contextlib
import errno
import io
import os
import random
from pathlib import Path

import pytest

from rj_env import InputError
from rj_env.files import PARTIAL, locked, read_json, read_text, replacing, replacing_folder, stream_lines, write_whole

UNICODE = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "text"

    def read(content):
        path.write_bytes(content)
        return read_text(path, "file", 10**6)

    return read


@pytest.mark.parametrize(("mark", "encoding"), UNICODE)
def test_any_unicode_text_reads_as_it_was_written(read, mark, encoding):
    chance, pieces = random.Random(0), [*"é×λ−“€…中б½±🎲°\xa0\x1b\n", "name: ", "# coding: cp1252"]
    for _ in range(50):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        assert read(mark + text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["", "name: café", "Ø…Ø", "“x” costs 5 €\n", "Ã© café", "# coding: utf-8\né", "MZ: 1"])
def test_windows_1252_reads_as_it_was_written(read, text):
    assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize(("mark", "encoding"), UNICODE)
def test_a_stream_is_utf_8_or_is_refused_by_name(mark, encoding):
    lines = stream_lines(io.BufferedReader(io.BytesIO(mark + "λ\r\n\r\n b \r\n".encode(encoding))), 100)
    if encoding == "utf-8":
        assert list(lines) == [(1, "λ"), (3, "b")]
    else:
        with pytest.raises(InputError, match=r"UTF-16.*Save it as UTF-8"):
            next(lines)


@pytest.mark.parametrize(("mark", "encoding"), UNICODE)
def test_json_reads_alike_in_each_encoding(mark, encoding, tmp_path):
    (tmp_path / "a.json").write_bytes(mark + '{"λ": 1}\r\n'.encode(encoding))
    assert read_json(tmp_path / "a.json", "result") == {"λ": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1', r"cut short.*Delete it\.$"),
        ("[" * 10**5, "not JSON"),
        ("[]", r"JSON object\. Delete it\.$"),
        ("{}", "no release has written"),
        ('{"version": 2}', r"Upgrade rj-env\.$"),
    ],
    ids=range(5),
)
def test_bad_json_is_refused_with_its_file_and_cause(text, cause, tmp_path):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=rf"result .*a\.json.*{cause}"):
        read_json(tmp_path / "a.json", "result", 1, "Delete it.")


@pytest.mark.skipif(os.name != "posix", reason="makes a named pipe")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="device or a pipe"):
        write_whole(tmp_path / "pipe", "text")
    assert (tmp_path / "pipe").is_fifo()


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_text() for path in folder.rglob("*")}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_file_stays_as_it_was_on_a_full_disk(tmp_path, monkeypatch):
    write_whole(tmp_path / "a", "first")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"Cannot write .*a: No space"):
        write_whole(tmp_path / "a", "second")
    assert contents(tmp_path) == {"a": "first"}


def test_a_later_writer_clears_away_an_earlier_one_and_no_file_is_torn(tmp_path):
    with contextlib.ExitStack() as stack:
        with pytest.raises(OSError, match="Cannot write"), replacing(tmp_path / "a") as earlier:
            earlier.write(b"earlier")
            later = stack.enter_context(replacing(tmp_path / "a"))
            assert len(contents(tmp_path)) == 1
        assert not (tmp_path / "a").exists()
        later.write(b"later")
    assert contents(tmp_path) == {"a": "later"}


def test_a_folder_gets_its_new_files_loses_its_earlier_ones_and_keeps_the_rest(tmp_path):
    write(tmp_path, {"out/a": "1", "out/gone/b": "1", "out/mine": "1", f"out/{PARTIAL}/new/c": "killed", "beside": "1"})
    with replacing_folder(tmp_path / "out", ["a", "gone/b", "../beside", tmp_path / "beside"]) as new:
        write(new, {"a": "2", "more/c": "2"})
    assert contents(tmp_path / "out") == {"a": "2", "mine": "1", "more": False, "more/c": "2"}
    assert (tmp_path / "beside").exists()


@pytest.mark.parametrize("failing", range(4))
def test_a_folder_stays_as_it_was_whichever_move_fails(failing, tmp_path, monkeypatch):
    write(tmp_path, {"a": "1", "gone/b": "1"})
    before, rename, calls = contents(tmp_path), Path.rename, iter(range(100))
    monkeypatch.setattr(Path, "rename", lambda *paths: full() if next(calls) == failing else rename(*paths))
    with pytest.raises(OSError, match="No space"), replacing_folder(tmp_path, ["gone/b"]) as new:
        write(new, {"a": "2", "more/c": "2"})
    assert contents(tmp_path) == before


def test_a_new_folder_that_cannot_be_written_is_not_left_behind(tmp_path):
    with pytest.raises(OSError, match=r"Cannot write .*b: No space"), replacing_folder(tmp_path / "a/b") as new:
        write(new, {"a": "1"})
        full()
    assert contents(tmp_path) == {}


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(InputError, match="Another process"), locked(tmp_path):
        pass


@pytest.mark.skipif(os.name != "posix", reason="imitates flock")
def test_a_disk_that_cannot_lock_is_refused(tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.raises(InputError, match=r"No locks available.*local"), locked(tmp_path):
        pass
