"""A Python module's public signatures and docstrings, read without running it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

from ...support.errors import BadInput
from ..passages import Block, Code, Document, Heading, Prose
from .code import code_block
from .rst import plain_roles

SIGNATURE = "signature"
"""The title of a code block that is a signature rather than an example."""

ON_CLASS = "  # called on the class"
EXPORTS = "Exports: "
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_EXAMPLE = re.compile(
    r"^(?P<indent>[ \t]*)(?:\.\. code(?:-block)?::[^\n]*|(?P<lead>(?!\.\. )\S[^\n]*:):)\n"
    r"(?P<indented>(?:[ \t]*\n|(?P=indent)[ \t]+[^\n]*(?:\n|\Z))+)"
    r"|^[ \t]*```\w*\n(?P<fenced>(?:.*\n)*?)[ \t]*```"
    r"|(?P<session>^[ \t]*>>> .*(?:\n[ \t]*\S.*)*)",
    re.M,
)


def read_module(source: bytes, module: str) -> Document:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadInput("not valid Python") from error
    blocks = list(_docstring(ast.get_docstring(tree) or ""))
    for node in tree.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            names = [item.value for item in ast.walk(node.value) if isinstance(item, ast.Constant)]
            blocks.append(Prose(EXPORTS + ", ".join(f"`{name}`" for name in names)))
    for node in tree.body:
        blocks += _definition(node, "")
    return Document(blocks, title=module)


def _definition(node: ast.stmt, owner: str, is_settable: bool = False) -> Iterator[Block]:
    if not isinstance(node, ast.ClassDef | _Function) or node.name.startswith("_"):
        return
    decorators = " ".join(map(ast.unparse, node.decorator_list))
    if re.search(r"\.setter|\.deleter|overload", decorators):
        return
    name = f"{owner}.{node.name}" if owner else node.name
    yield Heading(
        3 if owner else 2, name + (" (deprecated)" if "deprecated" in decorators else ""), name
    )
    if isinstance(node, ast.ClassDef):
        members = [member for member in node.body if isinstance(member, _Function)]
        constructor = next((member for member in members if member.name == "__init__"), None)
        yield Code(
            f"{name}({_parameters(constructor) if constructor else ''})", "python", title=SIGNATURE
        )
        yield from _docstring(ast.get_docstring(node) or "")
        assigned = [
            target.id
            for member in node.body
            if isinstance(member, ast.Assign | ast.AnnAssign)
            for target in (member.targets if isinstance(member, ast.Assign) else [member.target])
            if isinstance(target, ast.Name) and not target.id.startswith("_")
        ]
        if assigned:
            yield Prose("Attributes: " + ", ".join(f"`{name}.{field}`" for field in assigned))
        settable = {
            member.name
            for member in members
            if ".setter" in " ".join(map(ast.unparse, member.decorator_list))
        }
        for member in members:
            yield from _definition(member, name, member.name in settable)
    else:
        call = " = ..." * is_settable if "property" in decorators else f"({_parameters(node)})"
        call += ON_CLASS * bool(re.search("classmethod|staticmethod", decorators))
        yield Code(name + call, "python", title=SIGNATURE)
        yield from _docstring(ast.get_docstring(node) or "")


def _parameters(function: _Function) -> str:
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return re.sub(r"^(?:self|cls)(?:, |$)", "", ast.unparse(function.args))


def _docstring(text: str) -> Iterator[Block]:
    position = 0
    for example in _EXAMPLE.finditer(text):
        yield from _paragraphs(text[position : example.start()] + (example["lead"] or ""))
        code = example["indented"] or example["fenced"] or example["session"] or ""
        if code.strip():
            yield code_block(textwrap.dedent(code), "python")
        position = example.end()
    yield from _paragraphs(text[position:])


def _paragraphs(text: str) -> Iterator[Block]:
    text = plain_roles(text).replace("``", "`").replace(".. deprecated::", "Deprecated:")
    for paragraph in re.split(r"\n\s*\n", re.sub(r"\.\. (\w+)::", r"\1:", text)):
        if paragraph.strip():
            yield Prose(" ".join(paragraph.split()))
