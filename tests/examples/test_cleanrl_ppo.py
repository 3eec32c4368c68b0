import runpy
import sys
from pathlib import Path

import pytest

from rj_env import load_bot, play_match

EXAMPLE = Path(__file__).parents[2] / "examples" / "cleanrl_ppo.py"


@pytest.mark.slow
def test_the_template_stops_short_of_the_budget_and_leaves_a_bot_and_a_run_to_compare(
    rj, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(sys, "argv", ["", "--task", "early", "--seed", "100", "--out", str(tmp_path / "mine")])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "halvings" in capsys.readouterr().out
    (bot,) = tmp_path.rglob("*.safetensors")
    assert play_match(load_bot(bot), "greedy", 200).low > 15

    ran = rj("compare", tmp_path / "mine", "published-v3", "--out", tmp_path / "report")
    assert ran.status == 0 and "mine" in ran.out
    assert "98304" in (tmp_path / "report" / "runs.csv").read_text(encoding="utf-8")
