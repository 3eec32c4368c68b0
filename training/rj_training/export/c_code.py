"""A bot as plain C, generated from its ONNX graph by emx-onnx-cgen."""

import math
import re
import string
from pathlib import Path

from rj_env.bots import Bot, BotLike
from rj_env.errors import InputError
from rj_env.files import PathLike, replacing
from rj_training import overwriting
from rj_training.export.c_graph import for_one_position
from rj_training.export.checks import exporting, opened_bot
from rj_training.export.onnx_file import checked_model

MAX_STACK = 256 * 1024  # bytes; larger buffers are static, since a thread may have only 512 kB

_TEMPLATES = Path(__file__).with_name("c")
_BUFFER = re.compile(r"^    ((\w+) tmp\w+((?:\[\d+\])*);)$", re.MULTILINE)
_BYTES = {"bool": 1, "float": 4, "int32_t": 4}  # the others take at most 8


def export_c(bot: BotLike, path: PathLike, *, values: bool = False) -> None:
    """Write `bot.c` and `bot.h` into the folder `path`, with `rj_scores` and, with `values`, `rj_value`."""
    original, folder = opened_bot(bot), Path(path).expanduser()
    if folder.is_file() or folder.suffix in (".c", ".h"):
        raise InputError(f"{folder} is no folder. Name the folder that is to hold bot.c and bot.h.")
    for name in ("bot.c", "bot.h"):
        overwriting.C_EXPORT.check(folder / name)
    with exporting(original, "C"):
        code, header = _files(original, values)
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "bot.h") as header_file, replacing(folder / "bot.c") as code_file:
        header_file.write(header.encode())
        header_file.flush()  # so that a full disk stops both
        code_file.write(code.encode())


def _files(bot: Bot, values: bool) -> list[str]:
    graph = _generated(checked_model(bot, values))
    sizes = (
        _BYTES.get(kind, 8) * math.prod(map(int, re.findall(r"\d+", shape)))
        for _, kind, shape in _BUFFER.findall(graph)
    )
    size, network = sum(sizes), bot.export_spec().network
    words = {
        "mark": overwriting.C_MARK,
        "scores": f"the mover's {bot.score_meaning}" if bot.score_meaning else "only a preference",
        "value": network.unit.meaning if network and network.unit else "",
        "kilobytes": f"{math.ceil(size / 1000):,}",
        "static": int(size > MAX_STACK),
        "graph": _BUFFER.sub(r"    RJ_BUFFER \1", graph),
    }
    # In the templates, a line that starts with "?" is for the value.
    templates = [(_TEMPLATES / f"bot.{suffix}.in").read_text(encoding="utf-8") for suffix in "ch"]
    chosen = [re.sub(r"^\?(.*\n)", r"\1" if values else "", text, flags=re.MULTILINE) for text in templates]
    return [string.Template(text).substitute(words) for text in chosen]


def _generated(content: bytes) -> str:
    """The function `graph(position, scores[, value])` for one position, with no name that other files can see."""
    try:
        from emx_onnx_cgen.compiler import Compiler, CompilerOptions
    except ModuleNotFoundError:
        raise InputError('That needs the extra c. In the project\'s folder, run: pip install ".[c]"') from None

    model = for_one_position(content)
    options = CompilerOptions(model_name="graph", large_temp_threshold_bytes=0, large_weight_threshold=0)
    try:
        code = Compiler(options).compile(model)
    except Exception as error:  # its errors have no common base
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"emx-onnx-cgen cannot turn its graph into C ({cause}). Export it as ONNX.") from None
    code = re.sub(r"^extern const .*\n|^_Bool graph_load\(.*\n(.+\n)*?}\n", "", code, flags=re.MULTILINE)
    return re.sub(r"^(?=const |void graph\()", "static ", code, flags=re.MULTILINE)
