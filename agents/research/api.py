"""Examples made from a package's signatures by code, so that no argument or value is guessed."""

import ast
import re

from ...skill_files.identifiers import inline_code
from ...sources.formats.python_api import EXPORTS, ON_CLASS, SIGNATURE
from ...sources.passages import Code, Corpus, Passage
from ...sources.search import spaced

_TYPE = re.compile(r"(?:[\w.]+\[.*?\]|[\w.]+)(?=: )")
_LITERALS = {"bool": "True", "int": "10", "float": "10.0"}


def signature_of(passage: Passage) -> str:
    return passage.code[0].text if passage.code and passage.code[0].title == SIGNATURE else ""


def declared_type(passage: Passage) -> str:
    """A property's docstring starts with its type."""
    found = _TYPE.match(passage.prose) if "(" not in signature_of(passage) else None
    text = re.sub(r"\b(?:\w+\.)+|[` ]|,None|None,", "", found[0]) if found else ""
    return re.sub(r"^(?:Optional|Union)\[(.*)\]$", r"\1", text)


def without_type(passage: Passage) -> str:
    return re.sub(rf"^{_TYPE.pattern}: ", "", passage.prose)


class Api:
    def __init__(self, corpus: Corpus) -> None:
        self._definitions: dict[str, Passage] = {}
        self._modules: dict[str, str] = {}
        # The shortest module that has a name is the one to import it from.
        for page in sorted(corpus.pages, key=lambda page: -len(page.title)):
            for passage in page.passages:
                if len(passage.heading) == 2 and signature_of(passage):
                    self._definitions[passage.heading[1]] = passage
                    self._modules[passage.heading[1]] = page.title
                elif EXPORTS in passage.prose:
                    self._modules |= dict.fromkeys(
                        inline_code(passage.prose.partition(EXPORTS)[2]), page.title
                    )

    def example(self, passage: Passage) -> Code | None:
        signature = signature_of(passage)
        owner, _, member = passage.heading[-1].rpartition(".")
        if not owner and signature.endswith("()") and member[0].isupper():
            return None  # an enumeration or an exception
        if "(" in signature:
            receiver = owner if signature.endswith(ON_CLASS) else _variable(owner)
            arguments = _needed_arguments(signature.removesuffix(ON_CLASS))
            call = f"{receiver}.{member}({arguments})".removeprefix(".")
            result = (
                _variable(member)
                if member[0].isupper()
                else "result" * ("Returns:" in passage.prose)
            )
            code = f"{result} = {call}" if result else call
        elif "=" in signature:
            value = self._value(declared_type(passage), member)
            takes_options = owner in self._definitions and "**" in signature_of(
                self._definitions[owner]
            )
            code = (
                f"{_variable(owner)} = {owner}({member}={value})"
                if takes_options
                else f"{_variable(owner)}.{member} = {value}"
            )
        else:
            return None
        return Code(self._imports(code) + code, "python")

    def _value(self, kind: str, name: str) -> str:
        choices = (
            re.search(r"Attributes: `(\w+\.[A-Z_]+)`", self._definitions[kind].prose)
            if kind in self._definitions
            else None
        )
        return _LITERALS.get(kind) or (choices[1] if choices else name)

    def _imports(self, code: str) -> str:
        homes: dict[str, list[str]] = {}
        for name in dict.fromkeys(re.findall(r"(?<![\w.])(?:\w+(?=\()|[A-Z]\w+(?=\.))", code)):
            if name in self._modules:
                homes.setdefault(self._modules[name], []).append(name)
        return "".join(
            f"from {module} import {', '.join(names)}\n" for module, names in homes.items()
        )


def _variable(class_name: str) -> str:
    return spaced(class_name).replace(" ", "_")


def _needed_arguments(signature: str) -> str:
    """Those without a default, and the one that carries the options."""
    function = ast.parse(f"def f({signature.partition('(')[2]}: ...").body[0]
    assert isinstance(function, ast.FunctionDef)
    parameters = function.args
    positional = [argument.arg for argument in [*parameters.posonlyargs, *parameters.args]]
    required = positional[: len(positional) - len(parameters.defaults)]
    named = [
        a.arg
        for a, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
        if default is None
    ]
    optional = [*positional[len(required) :], *(argument.arg for argument in parameters.kwonlyargs)]
    options = [name for name in optional if name.endswith("config") and name not in named][:1]
    return ", ".join([*required, *(f"{name}={name}" for name in [*named, *options])])
