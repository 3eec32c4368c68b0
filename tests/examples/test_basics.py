import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_a_random_game_is_played_to_its_end(capsys):
    runpy.run_path(str(ROOT / "examples" / "random_game.py"), run_name="__main__")
    assert re.search(r"wins by (\d+)\s+The learner's margin: -?\1\n$", capsys.readouterr().out)


@pytest.mark.parametrize("name", ["maskable_ppo.py", "own_policy.py"])
def test_the_examples_player_beats_random(name, capsys):
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert float(re.search(r"interval (\S+) to", capsys.readouterr().out)[1]) > 10


@pytest.mark.parametrize(
    "page", ["README.md", "docs/environment.md", "docs/bots.md", "docs/solver.md", "docs/scoring.md"]
)
def test_the_python_in_the_docs_runs(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    assert blocks and capsys.readouterr().out


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if heading:
                titles = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], (
                    page.name,
                    heading,
                )
