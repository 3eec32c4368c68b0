"""A MkDocs hook that adds the site's pages which are not in docs/.

They are the README, the changelog, the tutorial as it runs, the commands' help, the API reference, and each source file
that a page links. So links are written as in the repository, and work in both places.
"""

import base64
import html
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import nbclient
import nbformat
import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

from rj_training.cli import VERBS, build_app

ROOT = Path(__file__).resolve().parents[2]
DOCS, TUTORIAL = ROOT / "docs", ROOT / "examples/tutorial.ipynb"
ELSEWHERE = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md", TUTORIAL: "tutorial.md"}
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
PICTURE = re.compile(r'<img [^>]*src="([^"]+)"[^>]*>')
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    def add(name: str, content: str | bytes) -> None:
        if earlier := files.get_file_from_path(name):
            files.remove(earlier)
        files.append(File.generated(config, name, content=content))

    def address(path: Path) -> str:
        """Where `path` is on the site, which gains a page for it if it is source."""
        if path.is_relative_to(DOCS):
            return path.relative_to(DOCS).as_posix()
        if path in ELSEWHERE:
            return ELSEWHERE[path]
        if not path.exists():
            raise PluginError(f"A page links {path}, which does not exist.")
        name = f"source/{path.relative_to(ROOT).as_posix().replace('/', '-')}.md"
        add(name, UNSEARCHED + source_page(path))
        return name

    pages = {path.name: (path.read_text(encoding="utf-8"), DOCS) for path in DOCS.glob("*.md")}
    manual = "\n".join(text for name, (text, _) in pages.items() if name != "contributing.md")
    api = api_page(pages["reference.md"][0], manual)
    tutorial, pictures = tutorial_page()
    for path, name in ELSEWHERE.items():
        pages[name] = tutorial if path == TUTORIAL else path.read_text(encoding="utf-8"), path.parent
    for name, picture in pictures.items():
        add(name, picture)
    for name, (text, folder) in pages.items():
        add(name, LINK.sub(lambda link, folder=folder: address(Path(os.path.normpath(folder / link[0]))), text))
    add("tutorial.ipynb", TUTORIAL.read_bytes())
    add("commands.md", commands_page())
    add("api.md", api)
    return files


def on_page_content(content: str, **_: Any) -> str:
    """Each picture opens in full, since a chart is too small to read across a phone."""
    return PICTURE.sub(r'<a href="\1">\g<0></a>', content)


def source_page(path: Path) -> str:
    """A file's text, or that of each file in a folder."""
    files = sorted(each for each in path.iterdir() if each.is_file()) if path.is_dir() else [path]
    parts = [f"# {path.relative_to(ROOT).as_posix()}"]
    for file in files:
        parts += [f"## `{file.name}`"] * path.is_dir()
        parts.append(f"````{file.suffix[1:]}\n{file.read_text(encoding='utf-8')}````")
    return "\n\n".join(parts)


def tutorial_page() -> tuple[str, dict[str, bytes]]:
    """The notebook with what it prints when it is run now, and its pictures by their addresses."""
    with tempfile.TemporaryDirectory() as folder:
        cells = nbclient.execute(nbformat.read(TUTORIAL, 4), cwd=folder).cells
    parts, pictures = [], {}
    for cell in cells:
        parts.append(f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source)
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise PluginError(f"The tutorial warns: {output.text}")
            shown = output.get("data") or {"text/plain": output.text}
            if "image/png" in shown:
                name = f"images/tutorial-{len(pictures) + 1}.png"
                pictures[name] = base64.b64decode(shown["image/png"])
                parts.append(f"![What the code above draws](../docs/{name})")
            else:
                parts.append(shown.get("text/html") or f"```text\n{shown['text/plain'].rstrip()}\n```")
    parts.insert(1, "[Download this notebook](../docs/tutorial.ipynb).")
    return "\n\n".join(parts), pictures


def commands_page() -> str:
    """Each verb's help. An option has a heading of its own, which the search finds."""
    parts, group = ["# Commands"], typer.main.get_group(build_app())
    for verb, example in (item for verbs in VERBS.values() for item in verbs.items()):
        command = group.commands[verb]
        context = command.context_class(command, info_name=f"rj {verb}")
        parts += [f"## rj {verb}", html.escape(command.help), f"```text\n{command.get_usage(context)}\n```"]
        parts.append(f"```sh\n{example}\n```")
        for name, words in filter(None, (parameter.get_help_record(context) for parameter in command.params)):
            parts.append(f"#### `{name}` {{#{verb}-{re.search(r'[A-Za-z][A-Za-z-]*', name)[0].lower()}}}")
            parts.append(f"<p>{html.escape(words)}</p>")
    return "\n\n".join(parts)


def api_page(reference: str, manual: str) -> str:
    """Each name in the reference's table. A class shows those of its members that the manual's code names."""
    code = "\n".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    members = f"^({'|'.join(sorted(set(re.findall(r'(?<=[.`])[a-z][a-z_]*', code))))})$"
    parts = [
        "# API",
        "These are [the public names](reference.md#names). Results' constructors are private.",
    ]
    for module, names in re.findall(r"^\| `(rj_[\w.]+)` \| (.*?) \|", reference, re.MULTILINE):
        parts.append(f"## `{module}`")
        parts += [f"::: {module}.{name}\n    options: {{filters: ['{members}']}}" for name in re.findall(r"\w+", names)]
    return "\n\n".join(parts)
