"""How faithfully and how fast docs are read, and how fast skills are linted."""

import html
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import data_folder, scratch, seconds, show

# isort: split
import skillforge
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from wire import Loopback


def comparable(code: str) -> tuple[str, ...]:
    """The lines without their margin, console prompts and Markdown's escapes."""
    lines = [
        re.sub(r"^(\s*)(?:\(\S+\) )?(?:\$|>>>|\.\.\.|PS>)(?: |$)", r"\1", line)
        .rstrip()
        .replace("\\_", "_")
        for line in code.split("\n")
    ]
    lines = [line for line in lines if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    return tuple(line[margin:] for line in lines)


def expected_code(path: Path) -> Iterator[str]:
    """Found without skillforge's parsers: by a line scanner, markdown-it-py and Beautiful Soup."""
    text = path.read_text("utf-8")
    if path.suffix == ".html":
        for pre in BeautifulSoup(text, "html.parser").find_all("pre"):
            for line_break in pre.find_all("br"):
                line_break.replace_with("\n")
            yield pre.get_text()
        return
    fence, lines = "", []
    for line in text.split("\n"):
        mark = re.match(r"\s*(`{3,}|~{3,})([^`]*)$", line)
        if fence and mark and mark[1].startswith(fence) and not mark[2].strip():
            yield "\n".join(lines)
            fence = ""
        elif fence:
            lines.append(line)
        elif mark:
            fence, lines = mark[1], []
    if "data_source: docs.cloud.google.com" in text[:1000]:  # these pages indent their code
        for token in MarkdownIt().enable("table").parse(text):
            if token.type == "code_block":
                yield token.content
            elif token.type == "html_block":
                yield from (
                    html.unescape(re.sub("<[^>]+>", "", pre))
                    for pre in re.findall(r"(?s)<pre.*?</pre>", token.content)
                )


def chrome(path: Path) -> set[str]:
    """Phrases that a page has only in its menus and footers."""
    soup = BeautifulSoup(path.read_text("utf-8"), "html.parser")
    parts = [
        part.extract()
        for part in soup.select(
            "nav, footer, [role=navigation], [role=contentinfo], .footer, devsite-content-footer"
        )
    ]
    rest = " ".join(soup.get_text().split())
    return {
        text
        for part in parts
        for piece in part.stripped_strings
        if len(text := " ".join(piece.split())) > 20 and text not in rest
    }


def fidelity(folder: Path) -> None:
    pages = {page.address: page for page in skillforge.read_docs(folder).pages}
    total, lost, leaked = 0, Counter(), 0
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".md", ".mdx", ".html") and "snippets" not in path.parts:
            page = pages.get(path.relative_to(folder).as_posix())
            passages = page.passages if page else ()
            found = Counter(comparable(code.text) for passage in passages for code in passage.code)
            wanted = Counter(filter(None, map(comparable, expected_code(path))))
            total += wanted.total()
            lost[path.name] += (wanted - found).total()
            text = " ".join(" ".join(passage.text for passage in passages).split())
            leaked += (
                sum(phrase in text for phrase in chrome(path)) if path.suffix == ".html" else 0
            )
    share = 1 - lost.total() / total
    show(
        f"Code verbatim in {folder.name}",
        f"{total - lost.total()} of {total}, {dict(+lost)} lost",
        "99%",
        share >= 0.99,
    )
    show(f"Menu or footer phrases in {folder.name}", str(leaked), "none", not leaked)


def site() -> None:
    bodies = []

    def respond(request: Any) -> tuple[int, dict[str, str], str]:
        time.sleep(0.05)
        number = re.fullmatch(r"/docs/(\d*)", request.path)
        if not number:
            return 404, {}, ""
        if request.headers.get("If-None-Match"):
            return 304, {}, ""
        bodies.append(own := int(number[1] or 0))
        links = "".join(
            f'<a href="{child}">next</a>' for child in range(own * 10 + 1, min(own * 10 + 11, 1000))
        )
        sections = (
            f"<h2>Step</h2><p>{'Some words about it. ' * 20}</p><pre>tool run {own}</pre>" * 10
        )
        return (
            200,
            {"Content-Type": "text/html", "ETag": f'"{own}"'},
            f"<nav>{links}</nav><main><h1>Page {own}</h1>{sections}</main>",
        )

    server = Loopback(respond)
    first = seconds("docs", f"{server.url}/docs/")
    show(f"A site of {len(bodies)} pages at 50 ms", f"{first:.1f} s", "under 10 s", first < 10)
    bodies.clear()
    show(
        "The same again",
        f"{seconds('docs', f'{server.url}/docs/'):.1f} s, {len(bodies)} bodies",
        "no body",
        not bodies,
    )


if __name__ == "__main__":
    data = data_folder()
    with scratch():
        show("--help", f"{(took := seconds('--help', runs=5)):.2f} s", "under 0.3 s", took < 0.3)
        for name in ("docs", "html"):
            fidelity(data / name)
        once = seconds("docs", data / "docs/bigquery", "--json", runs=3)
        show("The BigQuery folder", f"{once:.2f} s", "under 2 s", once < 2)
        for copy in range(10):
            shutil.copytree(
                data / "docs/bigquery", f"tenfold/{copy}", copy_function=shutil.copyfile
            )
        ratio = seconds("docs", "tenfold", "--json") / once
        show("Ten times that", f"{ratio:.1f} times as long", "at most 12", ratio <= 12)
        site()
        took = seconds("lint", data / "google-skills", runs=3)
        reports = skillforge.lint(data / "google-skills")
        errors = Counter(
            (finding.rule, Path(finding.file).name)
            for report in reports
            for finding in report.errors
        )
        show(
            f"Linting {len(reports)} skills",
            f"{took:.2f} s, errors: {dict(errors)}",
            "under 1 s",
            took < 1,
        )
