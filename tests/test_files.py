import codecs
import io
import os
import random

import pytest

from rj_env import InputError
from rj_env.files import read_json, read_text, stream_lines, write_whole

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


def test_line_ends_become_plain(read):
    assert read(b"a\r\nb\rc\n") == "a\nb\nc\n"


@pytest.mark.parametrize("content", [b"\x81\x8d\n", b"\x89PNG\0", "steps: 1".encode("utf-16-le"), b"\xff\xfea\0b"])
def test_what_is_not_text_is_refused(read, content):
    with pytest.raises(InputError, match="not text"):
        read(content)


@pytest.mark.parametrize(("mark", "encoding"), UNICODE)
def test_a_stream_reads_alike_in_each_encoding(mark, encoding):
    stream = io.BufferedReader(io.BytesIO(mark + "λ\r\n\r\n b \r\n".encode(encoding)))
    assert list(stream_lines(stream, 100)) == [(1, "λ"), (3, "b")]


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
