"""Docs on disk: a file, or a folder in its navigation order."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..support.errors import BadInput
from ..support.files import digest, is_inside, read_bytes, read_text
from ..support.yaml_files import parse_yaml
from .formats.macros import Includes
from .pages import SUFFIXES, add_page, read_document
from .passages import Corpus, Skipped

MAX_FILES = 50_000
MAX_TOTAL_BYTES = 1_000_000_000
_NAVIGATION = {
    "mkdocs.yml": "nav",
    "mkdocs.yaml": "nav",
    "docs.json": "navigation",
    "mint.json": "navigation",
    "_quarto.yml": "",
    "_toctree.yml": "",
    "_toc.yml": "",
    "_toc.yaml": "",
    "sidebars.json": "",
}
_LICENCE = re.compile(r"(?i)(?:licen[cs]e|copying|notice)(?:[-.][\w.-]*)?")
_NOT_DOCS = {"node_modules", "__pycache__", "site-packages", "_internal"}
_FRAGMENT_FOLDERS = {"snippets", "_snippets", "_includes", "_partials"}


def read_folder(source: Path) -> Corpus:
    corpus = Corpus()
    root = source if source.is_dir() else source.parent
    site_url = ""
    order: dict[str, int] = {}
    if source.is_dir():
        order, site_url = _navigation(root)
    files = sorted(
        _files(source),
        key=lambda path: order.get(_key(path.relative_to(root).as_posix()), len(order)),
    )
    for path in files:
        address = path.relative_to(root).as_posix()
        try:
            if source.is_dir():
                _check_is_page(path, root, corpus)
            includes = Includes(root, path.resolve())
            document = read_document(read_bytes(path), path.suffix.lower(), includes)
        except BadInput as error:
            corpus.skipped.append(Skipped(address, str(error)))
            if isinstance(error.__cause__, OSError | UnicodeError):
                corpus.missed.append(address)
            continue
        document.dropped += includes.dropped
        document.url = document.url or site_url
        add_page(corpus, address, document)
    return corpus


def folder_digest(source: Path) -> str:
    """Changes when any file does, and is far quicker than reading them as docs."""
    files = [path for path in _files(source) if path.is_file() and not path.is_symlink()]
    return digest(*(digest(os.path.relpath(path, source), path.read_bytes()) for path in files))


def licence_line(text: str) -> str:
    """The opening of a licence and its copyright line, for attribution."""
    opening = " ".join(text.strip().partition("\n\n")[0].split())[:300]
    holder = re.search(r"(?im)^\s*(copyright (?:\(c\)|©|\d{4}).*)", text[:2000])
    return (
        opening if not holder or holder[1].strip() in opening else f"{opening}. {holder[1].strip()}"
    )


def _check_is_page(path: Path, root: Path, corpus: Corpus) -> None:
    if not is_inside(path, root):
        raise BadInput("a link that leads out of the source")
    if not path.is_file():
        raise BadInput("not a regular file")
    if _LICENCE.fullmatch(path.name):
        corpus.licences.append(licence_line(read_text(path)))
        raise BadInput("a licence")
    if path.name in _NAVIGATION:
        raise BadInput("navigation")
    if not path.suffix or path.suffix.lower() not in SUFFIXES:
        raise BadInput("not a docs format")
    if _FRAGMENT_FOLDERS & set(path.relative_to(root).parts[:-1]):
        raise BadInput("a snippet, read where it is included")


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
        return
    count = size = 0
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_DOCS)
        linked = [name for name in folders if Path(folder, name).is_symlink()]
        for name in sorted(
            names + linked, key=lambda name: (_key(name) not in ("index", "README"), name)
        ):
            path = Path(folder, name)
            if name[0] != ".":
                count += 1
                size += path.lstat().st_size if path.suffix in SUFFIXES else 0
                if count > MAX_FILES or size > MAX_TOTAL_BYTES:
                    raise BadInput(
                        f"{source} holds over {MAX_FILES:,} files or 1 GB.",
                        "Name a smaller folder.",
                    )
                yield path


def _key(address: str) -> str:
    return re.sub(r"\.\w+$", "", address).strip("./")


def _navigation(root: Path) -> tuple[dict[str, int], str]:
    """Each page's place in the site's menu, and the site's address."""
    entries: list[str] = []
    site_url = ""
    for name, key in _NAVIGATION.items():
        for file in (root / name, root.parent / name)[: 2 if name.startswith("mkdocs") else 1]:
            with contextlib.suppress(BadInput):  # without its menu, a site is read in path order
                if file.is_file() and (data := parse_yaml(read_text(file), name)):
                    fields = data if isinstance(data, dict) else {}
                    entries += _leaves(fields.get(key) if key else data)
                    site_url = str(fields.get("site_url") or site_url)
    for name, pattern in [
        ("SUMMARY.md", r"\]\(([^)#]+)"),
        ("index.rst", r"(?m)^ +(?:.*<)?([\w/.-]+)>?$"),
    ]:
        with contextlib.suppress(BadInput):
            entries += [name, *re.findall(pattern, read_text(root / name))]
    keys = [_key(prefix + entry) for entry in entries for prefix in ("", "docs/")]
    return {key: place for place, key in enumerate(dict.fromkeys(keys))}, site_url


def _leaves(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
