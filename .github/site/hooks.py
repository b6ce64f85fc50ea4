"""Makes a site of pages that are written to be read on GitHub, where they link all over the repository."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
MERMAID = ROOT / "build" / "mermaid.min.js"

MOVED = {
    "README.md": "index.md",
    "examples/exercises/README.md": "exercises.md",
    ".github/CONTRIBUTING.md": "contributing.md",
}
LANGUAGES = {".hpp": "cpp", ".cpp": "cpp", ".cu": "cpp", ".py": "python", ".cmake": "cmake", ".yml": "yaml"}

# Code comes first, so that a lambda in it is not taken for a link.
CODE_OR_LINK = re.compile(r"^```.*?^```|`[^`\n]*`|\]\((?P<path>[\w./-]+)(?P<anchor>#[^)]*)?\)", re.S | re.M)


def place_in_site(path: str) -> str:
    """Where a file of the repository is in the site."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return MOVED.get(path) or "source/" + re.sub(r"(^|/)\.", r"\1", path) + ".md"


def target_of(link: re.Match[str], page: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), link["path"]))


def links_in(text: str, page: str) -> Iterator[str]:
    return (target_of(link, page) for link in CODE_OR_LINK.finditer(text) if link["path"])


def for_site(text: str, page: str) -> str:
    def rewrite(found: re.Match[str]) -> str:
        if found["path"]:
            folder = posixpath.dirname(place_in_site(page)) or "."
            return f"]({posixpath.relpath(place_in_site(target_of(found, page)), folder)}{found['anchor'] or ''})"
        # In a table GitHub needs a backslash before a pipe, even in code. MkDocs would show it.
        return found[0] if found[0].startswith("```") else found[0].replace("\\|", "|")

    return CODE_OR_LINK.sub(rewrite, text)


def entries_of(path: str) -> list[str]:
    entries = (ROOT / path).iterdir() if (ROOT / path).is_dir() else []
    return sorted(f"{path}/{each.name}" for each in entries if each.name != "__pycache__")


def source_page(path: str) -> str:
    heading = f"---\nsearch: {{exclude: true}}\nhide: [toc]\n---\n# `{path}`\n\n"
    if (ROOT / path).is_dir():
        names = [posixpath.basename(each) for each in entries_of(path)]
        return for_site(heading + "".join(f"- [`{name}`]({Path(path).name}/{name})\n" for name in names), path)
    text = (ROOT / path).read_text(encoding="utf-8")
    return f"{heading}``````{LANGUAGES.get(Path(path).suffix, 'text')}\n{text}\n``````\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = [*MOVED, *(f"docs/{each.src_uri}" for each in files.documentation_pages())]
    linked = {path for page in pages for path in links_in((ROOT / page).read_text(encoding="utf-8"), page)}
    while unlisted := {entry for path in linked for entry in entries_of(path)} - linked:
        linked |= unlisted

    for path in MOVED:
        text = for_site((ROOT / path).read_text(encoding="utf-8"), path)
        files.append(File.generated(config, place_in_site(path), content=text))
    for path in sorted(linked):
        if place_in_site(path).startswith("source/") and (ROOT / path).exists():
            files.append(File.generated(config, place_in_site(path), content=source_page(path)))
    files.append(File.generated(config, "site.css", abs_src_path=str(HERE / "site.css")))
    if not MERMAID.exists():
        raise PluginError(f"{MERMAID} is missing. Run `.ci/run site` once to fetch it.")
    files.append(File.generated(config, MERMAID.name, abs_src_path=str(MERMAID)))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    return markdown if page.file.generated_by else for_site(markdown, f"docs/{page.file.src_uri}")


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Loads the site's own copy of Mermaid. The theme would otherwise fetch it from the network."""
    if '<pre class="mermaid">' not in html:
        return html
    return f'{html}\n<script src="{get_relative_url(MERMAID.name, page.url)}"></script>'
