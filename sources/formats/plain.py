"""Notebooks, PDF, plain text and saved --help output."""

import io
import json
import logging
import re
from typing import TYPE_CHECKING

from ...support.errors import BadInput
from ..passages import Block, Code, Document, Heading, Prose
from .code import code_block
from .macros import Includes
from .markdown import read_markdown

if TYPE_CHECKING:
    from pypdf import PageObject

MAX_PDF_PAGES = 5000
_USAGE = re.compile(r"(?im)^usage:\s*(\S+(?: [a-z][\w-]*)*)")
_TERMINAL_STYLE = re.compile(r"\x1b\[[\d;]*m|.\x08|[│╭╮╰╯─]")


def read_notebook(text: str, includes: Includes) -> Document:
    document = Document()
    try:
        notebook = json.loads(text)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput("not a valid notebook") from error
    for kind, source in cells:
        if kind == "code" and source.strip():
            document.blocks.append(code_block(source, language))
        elif kind == "markdown":
            cell = read_markdown(source, includes)
            document.blocks += cell.blocks
            document.links += cell.links
    return document


def read_pdf(data: bytes) -> Document:
    import pypdf  # slow to import, and rarely needed
    from pypdf.errors import PyPdfError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    blocks: list[Block] = []
    try:
        pdf = pypdf.PdfReader(io.BytesIO(data))
        if len(pdf.pages) > MAX_PDF_PAGES:
            raise BadInput(f"over {MAX_PDF_PAGES} pages")
        for number, page in enumerate(pdf.pages, 1):
            blocks.append(Heading(2, f"Page {number}", f"page={number}"))
            blocks += _pdf_page(page)
        return Document(blocks, title=str(pdf.metadata.title or "") if pdf.metadata else "")
    except PyPdfError as error:
        raise BadInput(f"not a readable PDF ({error})") from error


def _pdf_page(page: "PageObject") -> list[Block]:
    """Lines set wholly in a monospaced font are code."""
    lines: list[list[tuple[str, bool]]] = [[]]

    def visit(
        text: str, _cm: object, _tm: object, font: dict[str, str] | None, _size: float
    ) -> None:
        is_mono = bool(
            re.search(r"(?i)mono|courier|consol|cmtt|menlo", (font or {}).get("/BaseFont", ""))
        )
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            lines[-1].append((piece, is_mono))

    page.extract_text(visitor_text=visit)
    runs: list[tuple[bool, list[str]]] = []
    for line in lines:
        if (text := "".join(piece for piece, _ in line)).strip():
            is_code = all(is_mono for piece, is_mono in line if piece.strip())
            if not runs or runs[-1][0] != is_code:
                runs.append((is_code, []))
            runs[-1][1].append(text)
    return [
        code_block("\n".join(run)) if is_code else Prose(" ".join(run)) for is_code, run in runs
    ]


def read_text_file(text: str, includes: Includes) -> Document:
    plain = _TERMINAL_STYLE.sub("", text)
    if re.search(r"(?im)^ ?usage:", plain[:1000]) and "```" not in plain:
        return _read_help(re.sub(r"(?im)^ (?=usage:)", "", plain))
    return read_markdown(text, includes)


def _read_help(text: str) -> Document:
    """Each usage line starts a command; each option or subcommand becomes a line of prose."""
    blocks: list[Block] = []
    command = ""
    for paragraph in re.split(r"\n\s*\n|\n(?=(?i:usage):)", text.strip()):
        label, _, rest = paragraph.strip("\n").partition("\n")
        if usage := _USAGE.match(paragraph):
            command = usage[1]
            blocks += [Heading(2, command), Code(paragraph.partition(":")[2].strip(), "text")]
        elif re.match(r"(?i)\s*examples?:", label) and rest:
            blocks += [
                Prose("Example:"),
                code_block("\n".join(map(str.strip, rest.split("\n"))), "bash"),
            ]
        else:
            prefix = f"{command} " if re.search(r"(?i)commands:?\s*$", label) else ""
            for entry in re.split(r"\n(?= {1,8}(?:-|\w[\w-]*  ))", paragraph):
                name, *about = re.split(r"\s{2,}", entry.strip(), maxsplit=1)
                if about and entry.startswith(" "):
                    entry = f"`{prefix}{name}`: {about[0]}"
                blocks.append(Prose(" ".join(entry.split())))
    first = _USAGE.search(text)
    return Document(blocks, title=first[1].split()[0] if first else "")
