"""A bot as plain C, beside the rules. A rows network runs as hand-written code, and any other as generated code."""

import math
import re
import string
import zlib
from pathlib import Path

from rj_env.bots import Bot, BotLike
from rj_env.errors import InputError, quoted
from rj_env.files import PathLike
from rj_env.networks.agreement import sample_positions
from rj_env.networks.rows import RowsNetwork
from rj_training import overwriting
from rj_training.export.c_graph import graph_words
from rj_training.export.c_rows import rows_words
from rj_training.export.checks import checked_scores, exporting, is_unedited, opened_bot, write_folder
from rj_training.export.onnx_file import checked_model

MAX_STACK = 64_000  # bytes; larger buffers are static, since a thread may have only 128 kB

_TEMPLATES = Path(__file__).with_name("c")
_MARK = "Written by rj export"
_EXPORT = overwriting.Kind("an earlier export", overwriting.marked(rf"\A/\* {_MARK}"))
# The folder goes on the compiler's path, where a header of such a name would hide the system's.
_SYSTEM_HEADERS = """alloca assert complex ctype endian errno features fenv float inttypes io iso646 limits locale
malloc math memory pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string
strings tgmath threads time uchar unistd wchar wctype windows"""
_TAKEN = {"rules", "rj", *_SYSTEM_HEADERS.split()}


def export_c(bot: BotLike, path: PathLike, *, values: bool = False, name: str | None = None) -> None:
    """Write `NAME.c`, `NAME.h`, `rules.c` and `rules.h` into the folder `path`.

    They have `NAME_scores` and, with `values`, `NAME_value`. Without a name, `bot.c` has `rj_scores` and `rj_value`.
    """
    stem, prefix = ("bot", "rj") if name is None else (_checked_name(name), name)
    original, folder = opened_bot(bot), Path(path).expanduser()
    if folder.is_file() or folder.suffix in (".c", ".h"):
        raise InputError(f"{folder} is no folder. Name the folder that is to hold {stem}.c and {stem}.h.")
    names = [f"{each}.{suffix}" for each in (stem, "rules") for suffix in "ch"]
    for each in names:
        _EXPORT.check(folder / each)
    with exporting(original, "C"):
        texts = [*_bot_files(original, values, stem, prefix), _source("rules.c"), _source("rules.h")]
    earlier = {each: _is_unedited(folder / each) for each in names if _EXPORT.is_ours(folder / each)}
    write_folder(folder, dict(zip(names, map(_marked, texts), strict=True)), earlier)


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(
            f"The name {quoted(name)} is no name in C. Use up to 64 letters, digits and _, with a letter first, "
            "such as easy."
        )
    if name.lower() in _TAKEN:
        raise InputError(f"The name {name} is taken, by the rules or by one of C's headers. Choose another.")
    return name


def _marked(text: str) -> bytes:
    return f"/* {_MARK}. The CRC-32 of the rest is {zlib.crc32(text.encode())}. */\n{text}".encode()


def _is_unedited(path: Path) -> bool | None:
    first_line, _, rest = path.read_bytes().partition(b"\n")
    found = re.search(rb"the rest is (\d{1,10})\. \*/\r?$", first_line)
    return is_unedited(rest, int(found[1]) if found else None)


def _bot_files(bot: Bot, values: bool, stem: str, prefix: str) -> list[str]:
    def filled(template: str, **words: object) -> str:
        """A line that starts with "?" is for the value."""
        chosen = re.sub(r"^\?(.*\n)", r"\1" if values else "", _source(template), flags=re.MULTILINE)
        return string.Template(chosen).substitute(words, name=stem, prefix=prefix)

    network = bot.export_spec().network
    if isinstance(network, RowsNetwork):
        checked_scores(bot, sample_positions())
        template, (words, size) = "rows.c.in", rows_words(network)
    else:
        template, (words, size) = "graph.c.in", graph_words(checked_model(bot, values))
    header = filled(
        "bot.h.in",
        learned=f", which learned it with {bot.learned.dice} dice a side" if bot.learned.dice else "",
        scores=f"the mover's {bot.score_meaning}" if bot.score_meaning else "only a preference",
        value=network.unit.meaning if network and network.unit else "",
        kilobytes=f"{math.ceil(size / 1000):,}",
        static=int(size > MAX_STACK),
    )
    return [filled("bot.c.in", network=filled(template, **words)), header]


def _source(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")
