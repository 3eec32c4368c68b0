"""Bot files, and the members of a saved pool.

1. Release 1.0.0: the kinds "policy" and "value", the latter for the margin.
2. Release 1.1.0: the kind "graph", and "objective".
3. Release 1.2.0: "show_rules". That release wrote the oldest version that fitted, and "score_unit" in any.
4. Release 2.0.0: every key, the dice and rules that were learned, and the kind "recurrent". A "policy" is a "graph".
"""

import contextlib
import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rj_env.errors import InputError, check_version
from rj_env.files import read_bytes
from rj_env.game import arrays
from rj_env.game.families import Family
from rj_env.game.rule_set import PUBLISHED
from rj_env.units import MARGIN, OBJECTIVES, POINTS_TO_COME, WIN, Unit

VERSION = 4

_STATISTICS = ("mean", "deviation", "limit")

Words = dict[str, str]
Tensors = dict[str, np.ndarray]


def upgrade(
    words: Words,
    tensors: Tensors,
    path: Path | None,
    build: Callable[[Words, Tensors], Any],
    dense_graph: Callable[[Tensors, str], bytes],
) -> tuple[Words, Tensors]:
    """A file's metadata and tensors, in the newest version.

    The reader lends `build`, which makes a network of such, and `dense_graph`, which takes layers out of some tensors
    and gives their ONNX model.
    """
    check_version("format", words.get("format_version"), VERSION)
    if (version := int(words["format_version"])) == VERSION:
        return words, tensors
    is_rows = words.get("kind") == "value"
    objective = words.get("objective") if version >= 2 else None  # until then, such a key was somebody's note
    words = words | {
        "format_version": str(VERSION),
        "objective": objective or ("margin" if is_rows else ""),
        "show_rules": json.dumps(version >= 3 and "show_rules" in words),
        "learned_dice": "",
        "learned_rules": str(PUBLISHED) if is_rows else "",
    }
    if words.get("kind") == "policy":
        tensors = dict(tensors)
        graph = _with_statistics(dense_graph(tensors, words.get("activation", "")), tensors)
        tensors["graph"] = np.frombuffer(graph, np.uint8)
        words |= {"kind": "graph", "objective": ""}
    if path:
        words |= _learned_by_its_run(words, path)
    score_unit = _stored_score_unit(words.get("score_unit", ""))
    if "score_unit" not in words and words["objective"] and words.get("algorithm") in ("pqn", "dqn"):
        score_unit = _measured_score_unit(build(words | {"score_unit": "null"}, tensors))
    return words | {"score_unit": json.dumps(score_unit and score_unit._asdict())}, tensors


def upgrade_member(saved: Mapping[str, Any], weight: float = 1) -> dict[str, Any]:
    """A member of a pool, which has no version. Release 1.0.0 stored no options, and it and 1.1.0 no `weight`."""
    return {"options": {}, "weight": weight, **saved}


def _with_statistics(graph: bytes, tensors: Tensors) -> bytes:
    """A "policy" with these three tensors, taken out here, saw `(observation - mean) / deviation` up to ±`limit`."""
    if not tensors.keys() >= set(_STATISTICS):
        return graph
    import onnx  # slow to import

    model = onnx.ModelProto.FromString(graph)
    source = model.graph.input[0]
    size = source.type.tensor_type.shape.dim[1].dim_value
    with np.errstate(over="ignore"):
        mean, deviation, limit = given = [tensors.pop(name).astype(np.float32) for name in _STATISTICS]
    if not all(each.shape == (size,) and np.isfinite(each).all() for each in given) or np.min(given[1:]) <= 0:
        raise InputError(f"Its mean, deviation and limit must each be {size} finite numbers, the last two positive.")
    first, seen = model.graph.node[0], source.name
    for index, (kind, operand) in enumerate((("Sub", mean), ("Div", deviation), ("Min", limit), ("Max", -limit))):
        model.graph.initializer.append(onnx.numpy_helper.from_array(operand, f"{kind}/operand"))
        model.graph.node.insert(index, onnx.helper.make_node(kind, [seen, f"{kind}/operand"], [kind], kind))
        first.input[0] = seen = kind
    return model.SerializeToString()


def _learned_by_its_run(words: Words, path: Path) -> Words:
    """From the config of the run that wrote the file, if it still lies in that run's folder."""
    folder = path.parent.parent if path.parent.name == "bots" else path.parent
    if not ((folder / "run.json").is_file() and (folder / "config.yaml").is_file()):
        return {}
    import yaml  # slow to import

    with contextlib.suppress(yaml.YAMLError, ValueError, KeyError, TypeError, RecursionError):
        config = yaml.load(read_bytes(folder / "config.yaml", "config", 10**6), yaml.BaseLoader)  # all as text
        if all(config[key] == words[key] for key in ("algorithm", "seed", "dice")):
            rules = config.get("rules") if config.get("version", "1") != "1" else None
            family = Family.read(None if rules == "null" else rules)
            return {"learned_dice": config["dice"], "learned_rules": family.written or str(PUBLISHED)}
    return {}


def _stored_score_unit(text: str) -> Unit | None:
    """None for anything else, which in a file of release 1.1.0 is somebody's note."""
    try:
        unit = Unit(**json.loads(text))
        return unit if unit.objective in OBJECTIVES and 0 < unit.scale < math.inf else None
    except (ValueError, TypeError, RecursionError):
        return None


def _measured_score_unit(network: Any) -> Unit | None:
    """Release 1.1.0 stored none. A Q-network's value is its best score, so the unit is the one that makes it so."""
    if not network.gives_scores:
        return None
    if network.unit == WIN:
        return Unit("win", scale=1 / WIN.point)
    positions = arrays.pack(["-,-,-,-,-,w/-,-,-,-,-,- 12/345 b", "-,-,-,-,w,-/-,-,b,-,-,- 12/45 w"])
    best = np.where(arrays.masks(positions), network.scores(positions), -np.inf).max(axis=1)
    for unit in (POINTS_TO_COME, MARGIN):
        if np.allclose(MARGIN.converted(best, arrays.margins(positions), unit), network.values(positions), atol=0.01):
            return unit
    return None
