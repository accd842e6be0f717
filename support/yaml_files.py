"""YAML and JSON files that users write: bounded parsing, and errors that name their line."""

import contextlib
import difflib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from .errors import BadInput

MAX_NODES = 2_000_000
MAX_DEPTH = 100

_USUAL_SLIPS = {
    "\xa0": "a no-break space stands where a plain one belongs",
    r"(?m)^ *\t": "a line is indented with a tab",
    r"(?m)^```": "a Markdown fence (```) was pasted in",
}

ModelT = TypeVar("ModelT", bound=BaseModel)
Place = Sequence[str | int]
OneOrMore = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Strict(BaseModel):
    """The base of everything read from a file: an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class _TextLoader(yaml.CSafeLoader):
    """Leaves scalars as typed, so that `3.10` and `no` reach a text field unchanged."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key '{key.value}' appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _kind in ("int", "float", "bool", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)
_TextLoader.add_multi_constructor("", lambda *_: None)  # mkdocs.yml has tags such as !ENV


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        exotic_break = any(character in data for character in "\x85\u2028\u2029")
        style = '"' if exotic_break else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


class YamlSyntaxError(BadInput):
    def __init__(self, label: object, line: int, problem: str) -> None:
        super().__init__(
            f"{label}:{line}: {problem}.",
            "Indent with spaces, and put text that holds ': ' or '\\' in single quotes.",
        )
        self.line, self.problem = line, problem
        self.args = (label, line, problem)  # what unpickling passes back in


def dump_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def parse_yaml(text: str, label: object) -> Any:
    """Lists, mappings, None and text. JSON is read too, with its own types."""
    if text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    try:
        _check_size(text, label)
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
        usual = next(
            (cause for sign, cause in _USUAL_SLIPS.items() if re.search(sign, nearby)), None
        )
        raise YamlSyntaxError(label, line, usual or error.problem or "this is not YAML") from error
    except yaml.YAMLError as error:
        raise BadInput(f"{label} holds control characters.", "Save it as UTF-8 text.") from error


def _check_size(text: str, label: object) -> None:
    """Counts nodes as if aliases were expanded, without expanding them."""
    nodes = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_NODES  # an alias to an unfinished node is endless
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if nodes > MAX_NODES or len(opened) > MAX_DEPTH:
            raise BadInput(
                f"{label} expands to over {MAX_NODES:,} values or {MAX_DEPTH} levels.",
                "Use fewer aliases and less nesting.",
            )


def line_of(text: str, place: Place) -> int:
    """The line of the deepest part of `place` that the text has."""
    try:
        node = yaml.compose(text, yaml.CSafeLoader)
    except yaml.YAMLError:  # JSON indented with tabs is not YAML
        return line_of(text.replace("\t", " "), place) if "\t" in text else 1
    line = 0
    for step in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line
    return line + 1


def suggest(word: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def _without_blanks(data: Any) -> Any:
    """A key with nothing after it counts as not given."""
    if isinstance(data, dict):
        return {
            key: _without_blanks(value)
            for key, value in data.items()
            if value is not None or " " in str(key)
        }
    return [_without_blanks(item) for item in data] if isinstance(data, list) else data


def validate(model: type[ModelT], data: Any, text: str, label: object) -> ModelT:
    """`data` as `model`; `text` is where it was parsed from."""
    try:
        return model.model_validate({} if data is None else _without_blanks(data) if text else data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = first["loc"]
        key = next((step for step in reversed(place) if isinstance(step, str)), "the file")
        where = f"{label}:{line_of(text, place)}" if text else label
        if first["type"] == "extra_forbidden":
            hint = suggest(key, _keys(model)) or "Remove it."
            raise BadInput(f"{where}: unknown key '{key}'.", hint) from error
        if first["type"] in ("missing", "string_pattern_mismatch"):
            raise BadInput(f"{where}: '{key}' is missing or empty.", "Fill it in.") from error
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] in ("model_type", "dict_type"):
            problem = "this should be lines of 'key: value'"
        raise BadInput(f"{where}: {key}: {problem.rstrip('.')}.") from error


def parse_model(model: type[ModelT], text: str, label: object) -> ModelT:
    return validate(model, parse_yaml(text, label), text, label)


def _keys(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    return [key for part in parts for key in part.get("properties", {})]
