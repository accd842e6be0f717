"""From a file's bytes to a page, whatever its format."""

from pathlib import PurePosixPath

from ..support.errors import BadInput
from ..support.files import decode
from .formats.html import read_html
from .formats.macros import Includes
from .formats.markdown import read_markdown
from .formats.openapi import read_openapi
from .formats.plain import read_notebook, read_pdf, read_text_file
from .passages import Corpus, Document, Heading, Page, Skipped, split_passages
from .untrusted import disarm

TEXT_SUFFIXES = {".txt", ".text", ".help", ""}
MARKDOWN_SUFFIXES = {".md", ".markdown", ".mdx", ".qmd", ".rmd"}
DATA_SUFFIXES = {".json", ".yaml", ".yml"}
SUFFIXES = {
    *TEXT_SUFFIXES,
    *MARKDOWN_SUFFIXES,
    *DATA_SUFFIXES,
    ".rst",
    ".html",
    ".htm",
    ".ipynb",
    ".pdf",
}


def read_document(data: bytes, suffix: str, includes: Includes) -> Document:
    """Raises BadInput, with the reason as its cause, for what is not docs."""
    if suffix == ".pdf":
        return read_pdf(data)
    if b"\0" in data:
        raise BadInput("not UTF-8 text; save it as UTF-8")
    text = decode(data, "line")
    if suffix in MARKDOWN_SUFFIXES:
        return read_markdown(text, includes, is_mdx=suffix == ".mdx")
    if suffix in DATA_SUFFIXES:
        return read_openapi(text)
    if suffix in (".html", ".htm"):
        return read_html(text)
    if suffix == ".ipynb":
        return read_notebook(text, includes)
    if suffix == ".rst":
        from .formats.rst import read_rst  # docutils is slow to import

        return read_rst(text, includes)
    return read_text_file(text, includes)


def add_page(corpus: Corpus, address: str, document: Document) -> None:
    disarm(document)
    corpus.skipped += [Skipped(address, reason) for reason in dict.fromkeys(document.dropped)]
    first = next((block for block in document.blocks if isinstance(block, Heading)), None)
    title = document.title or (first.text if first and first.level == 1 else "")
    title = title or PurePosixPath(address).stem.replace("-", " ").replace("_", " ").capitalize()
    if passages := tuple(split_passages(address, title, document.blocks)):
        corpus.pages.append(Page(address, title, passages, tuple(document.links), document.url))
    else:
        corpus.skipped.append(Skipped(address, "no content"))
