"""Suites on disk: EVAL.yaml, and the formats of other tools."""

import json
import re
import textwrap
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from ..support.errors import BadInput
from ..support.files import decode, is_inside, read_text
from ..support.yaml_files import dump_yaml, line_of, parse_yaml, validate
from .skill import INTERNAL_FOLDER, SUITE_FILE, restyled
from .suite import Suite

SCHEMA_FILE = f"{INTERNAL_FOLDER}/eval.schema.json"
OWN_SUITES = (
    SUITE_FILE,
    "EVAL.yml",
    "eval.yaml",
    "evals/evals.json",
    "evals/questions.json",
    "questions.json",
)


def find_suite(folder: Path) -> Path | None:
    return next((folder / name for name in OWN_SUITES if (folder / name).is_file()), None)


def load_suite(path: Path, allow_empty: bool = False) -> Suite:
    return parse_suite(read_text(path), path, allow_empty)


def parse_suite(text: str, path: Path, allow_empty: bool = False) -> Suite:
    data = parse_yaml(text, path)
    suite = validate(Suite, _as_own_format(data, path), text, path)
    if not suite.cases and not suite.triggers and not allow_empty:
        raise BadInput(
            f"{path}:{line_of(text, ['cases'])}: the suite is empty.",
            "Add a case with a name, a prompt and expectations.",
        )
    names = set()
    for position, case in enumerate(suite.cases):
        if case.name in names:
            line = line_of(text, ["cases", position, "name"])
            raise BadInput(f"{path}:{line}: a second case is named '{case.name}'.", "Rename it.")
        names.add(case.name)
    return suite


def _as_own_format(data: Any, path: Path) -> Any:
    entries = data.get("evals") or data.get("questions") if isinstance(data, dict) else data
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return data
    cases, triggers = [], []
    for number, entry in enumerate(entries, 1):
        prompt = entry.get("prompt") or entry.get("query") or entry.get("question")
        if "should_trigger" in entry:
            triggers.append({"prompt": prompt, "should_trigger": entry["should_trigger"]})
            continue
        facts = entry.get("assertions") or entry.get("expectations") or entry.get("facts") or []
        expected = entry.get("expected_output")
        cases.append(
            {
                "name": str(entry.get("name") or entry.get("id", number)),
                "prompt": prompt,
                "expectations": [_fact_text(fact) for fact in facts]
                or ([f"The answer fits this: {expected}"] if expected else []),
                "files": dict(_input_file(name, path) for name in entry.get("files") or []),
            }
        )
    return {"suite_name": path.stem, "cases": cases, "triggers": triggers}


def _fact_text(fact: Any) -> Any:
    return fact.get("text") or fact.get("description") or fact if isinstance(fact, dict) else fact


def _input_file(name: str, suite: Path) -> tuple[str, str]:
    root = suite.parent.parent if suite.parent.name == "evals" else suite.parent
    for path in (root / name, suite.parent / name):
        if is_inside(path, root) and path.is_file():
            return name, read_text(path)
    raise BadInput(f"{suite} names the file '{name}', which is not in {root}.", "Add it there.")


def _as_data(suite: Suite) -> dict[str, Any]:
    return suite.model_dump(exclude_defaults=True)


def schema_file() -> dict[str, bytes]:
    """The JSON Schema that an editor checks EVAL.yaml against."""
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **Suite.model_json_schema(),
    }
    return {SCHEMA_FILE: json.dumps(schema, indent=1).encode() + b"\n"}


def render_suite(suite: Suite) -> str:
    return f"# yaml-language-server: $schema={SCHEMA_FILE}\n{dump_yaml(_as_data(suite))}"


def amended(original: bytes, added: Suite, removed: Collection[str] = ()) -> bytes:
    """An EVAL.yaml with cases added and removed; the rest stays byte for byte."""
    text = decode(original, SUITE_FILE)
    before = parse_suite(text, Path(SUITE_FILE), allow_empty=True)
    for position in reversed([n for n, case in enumerate(before.cases) if case.name in removed]):
        node = _list_node(text, "cases")
        if node and not node.flow_style:
            item = node.value[position]
            text = (
                text[: text.rfind("\n", 0, item.start_mark.index) + 1]
                + text[_line_after(text, item) :]
            )
    for key, items in _as_data(added).items():
        if isinstance(items, list):
            text = _appended(text, key, items)
    try:
        holds_all = parse_suite(text, Path(SUITE_FILE), allow_empty=True).ids >= added.ids
    except BadInput:
        holds_all = False
    if not holds_all:
        raise BadInput(
            f"Cannot add cases to {SUITE_FILE} as it is laid out.",
            "Start each case on a line with '- '.",
        )
    return restyled(original, text)


def _list_node(text: str, key: str) -> yaml.SequenceNode | None:
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return next(
        (
            value
            for name, value in pairs
            if name.value == key and isinstance(value, yaml.SequenceNode)
        ),
        None,
    )


def _line_after(text: str, node: yaml.Node) -> int:
    """Where the line after the node's last value starts; later comments are left alone."""
    while isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return text.find("\n", node.end_mark.index - 1) + 1 or len(text)


def _appended(text: str, key: str, items: list[Any]) -> str:
    text = text if text.endswith("\n") or not text else text + "\n"
    node = _list_node(text, key)
    if node and node.value and node.flow_style:
        end = node.value[-1].end_mark.index
        flow = yaml.safe_dump(items, default_flow_style=True, sort_keys=False, width=10**6).strip()
        return f"{text[:end]}, {flow[1:-1]}{text[end:]}"
    if node and node.value:
        first = node.value[0].start_mark.index
        margin = re.match(" *", text[text.rfind("\n", 0, first) + 1 :])[0]  # pyright: ignore
        end = _line_after(text, node)
        return text[:end] + textwrap.indent(dump_yaml(items), margin) + text[end:]
    block = textwrap.indent(dump_yaml(items), "  ")
    if empty := re.search(rf"(?m)^{key}:[ \t]*(?:\[\s*\])?(.*\n)", text):
        line = f"{key}: {empty[1].strip()}".rstrip()
        return f"{text[: empty.start()]}{line}\n{block}{text[empty.end() :]}"
    return f"{text}{key}:\n{block}"
