"""The site, the API reference and the tutorial."""

import html
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import rj_env

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "examples/tutorial.ipynb"
ROWS = re.findall(r"^\| `(rj_[\w.]+)` \| (.*?) \|", (ROOT / "docs/reference.md").read_text(encoding="utf-8"), re.M)
PUBLIC = [f"{module}.{name}" for module, names in ROWS for name in re.findall(r"\w+", names)]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ENTRIES = {
    "rj_env.play_match": "api.html#rj_env.play_match",
    "Position.parse": "api.html#rj_env.Position.parse",
    "--resume": "commands.html#train-resume",
    "own algorithm": "own-algorithm.html",
}


def test_the_pages_keep_to_their_budget_of_words():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= 25_500


def test_a_block_of_commands_can_be_pasted_into_a_shell():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        text = page.read_text(encoding="utf-8")
        assert not re.search(r"^\s*\$ ", text, re.MULTILINE), page.name
        for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
            assert shlex.split(block, comments=True), page.name


def test_the_citation_names_this_release():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == rj_env.__version__


def test_the_tutorial_is_stored_without_outputs():
    cells = json.loads(TUTORIAL.read_text(encoding="utf-8"))["cells"]
    assert cells and not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.slow
def test_every_public_name_has_a_docstring():
    import griffe

    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "training"])
    for package in ("rj_env", "rj_training"):
        loader.load(package)
    assert len(PUBLIC) > 100 and [name for name in PUBLIC if not loader.modules_collection[name].docstring] == []


@pytest.mark.slow
def test_the_site_is_whole_and_works_from_disk_in_both_browsers(tmp_path):
    site = tmp_path / "site"  # building it runs the tutorial, and fails if that warns
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--site-dir", site], cwd=ROOT, check=True)
    pages = {page: page.read_text(encoding="utf-8") for page in site.rglob("*.html") if page.name != "404.html"}
    assert [name for name in PUBLIC if f'id="{name}"' not in pages[site / "api.html"]] == []
    assert "rj solve --dice 4" in html.unescape(re.sub("<[^>]+>", "", pages[site / "commands.html"]))
    for page, text in pages.items():
        assert not re.findall(r'<(?:script|link|img)[^>]*"(?:https?:)?//[^>]*>', text), page.name
        for target in re.findall(r'<(?:a|img) [^>]*?(?:href|src)="(?!https?:)([^"#]+)', text):
            assert (page.parent / target).is_file(), (page.name, target)

    tutorial = html.unescape(pages[site / "tutorial.html"])
    assert tutorial.count("<img ") == 4  # two boards and two plots
    assert float(re.search(r"mine\.onnx.* against greedy-v1: .* interval (\S+) to", tutorial)[1]) > 0

    for program in ("chromium-headless-shell", "firefox-esr"):
        command = ["node", Path(__file__).with_name("site_visit.mjs"), shutil.which(program), site.as_uri(), *ENTRIES]
        seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        assert (seen["logo"], seen["link"], seen["errors"]) == ("index.html", "training.html", [])
        for query, entry in ENTRIES.items():
            assert entry in seen["searches"][query][:2], (program, query)  # the page, and its best section
        assert re.fullmatch(r"images/.*\.png", seen["chart"])
        assert seen["light"] == "rgb(255, 255, 255)" and max(map(int, re.findall(r"\d+", seen["dark"]))) < 60
