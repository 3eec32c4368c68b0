import json
import re
from pathlib import Path

from rj_env import load_bot
from rj_env.bots.onnx_bot import OnnxModel
from rj_env.game import arrays
from rj_training.export import export_onnx

PAGE = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")


def first_block(language, heading):
    return re.search(rf"## {heading}\n.*?```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_test_vectors_are_what_the_file_takes_and_gives(tmp_path):
    export_onnx("greedy", tmp_path / "greedy.onnx")
    vectors = json.loads(first_block("json", "Test vectors"))
    positions = arrays.pack(vector["notation"] for vector in vectors)
    assert arrays.planes(positions).tolist() == [vector["position"] for vector in vectors]
    scores = [[vector["scores"].get(str(action), -1e9) for action in range(48)] for vector in vectors]
    assert OnnxModel((tmp_path / "greedy.onnx").read_bytes()).outputs(positions)[0].tolist() == scores


def test_the_python_example_writes_a_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(first_block("python", "ONNX"), {})
    assert set(load_bot("mine.onnx").analyse("-,-,-,-,-,-/-,-,-,-,-,- 5/1 w")) == {4, 6, 40, 42}
