"""OpenAPI descriptions: a passage per operation and per schema."""

import json
from collections.abc import Iterator
from typing import Any

from ...support.errors import BadInput
from ...support.yaml_files import parse_yaml
from ..passages import Block, Code, Document, Heading, Prose
from .macros import Includes
from .markdown import read_markdown

_METHODS = ("get", "put", "post", "delete", "patch", "head", "options")


def read_openapi(text: str) -> Document:
    spec = parse_yaml(text, "it") if "openapi" in text or "swagger" in text else None
    if not isinstance(spec, dict) or not (spec.get("openapi") or spec.get("swagger")):
        raise BadInput("data, not docs")
    try:
        return Document(list(_blocks(spec)), title=str(spec.get("info", {}).get("title", "")))
    except (AttributeError, KeyError, TypeError) as error:
        raise BadInput(f"not valid OpenAPI ({error})") from error


def _blocks(spec: dict[str, Any]) -> Iterator[Block]:
    yield from _described(spec.get("info", {}))
    host = f"https://{spec['host']}{spec.get('basePath', '')}" if "host" in spec else ""
    server = (spec.get("servers") or [{"url": host}])[0]["url"].rstrip("/")
    for path, item in (spec.get("paths") or {}).items():
        for method in _METHODS:
            if operation := item.get(method):
                request = f"{method.upper()} {server}{path}"
                yield from _operation(spec, request, operation, item.get("parameters", []))
    schemas = spec.get("components", {}).get("schemas") or spec.get("definitions") or {}
    for name, schema in schemas.items():
        yield Heading(2, name)
        yield from _described(schema)
        yield from _properties(spec, schema)


def _operation(spec: Any, request: str, operation: Any, shared: list[Any]) -> Iterator[Block]:
    summary = operation.get("summary") or operation.get("operationId") or request
    yield Heading(2, summary + (" (deprecated)" if _is_set(operation, "deprecated") else ""))
    yield from _described(operation)
    yield Code(request, "http")
    if name := operation.get("operationId"):
        yield Prose(f"Operation `{name}`.")
    for parameter in [*shared, *operation.get("parameters", [])]:
        if parameter := _resolve(spec, parameter):
            yield _field(parameter["name"], parameter, _is_set(parameter, "required"))
    for media in _resolve(spec, operation.get("requestBody", {})).get("content", {}).values():
        yield from _properties(spec, media.get("schema", {}))
        named = [
            _resolve(spec, example).get("value") for example in media.get("examples", {}).values()
        ]
        for example in filter(None, [media.get("example"), *named]):
            yield Code(json.dumps(example, indent=2, ensure_ascii=False), "json")
    for sample in operation.get("x-codeSamples", []):
        yield Code(sample["source"].strip(), sample.get("lang", "").lower())
    for status, response in operation.get("responses", {}).items():
        yield Prose(f"Response {status}: {_resolve(spec, response).get('description', '')}")


def _properties(spec: Any, schema: Any) -> Iterator[Block]:
    schema = _resolve(spec, schema)
    for part in [schema, *(_resolve(spec, part) for part in schema.get("allOf", []))]:
        for name, field in part.get("properties", {}).items():
            yield _field(name, _resolve(spec, field), name in part.get("required", []))


def _field(name: str, field: Any, required: bool) -> Prose:
    schema = field.get("schema", field)
    notes = [field.get("in"), schema.get("type"), required and "required"]
    values = ", ".join(f"`{value}`" for value in schema.get("enum", []))
    state = " is deprecated" if _is_set(field, "deprecated") else ""
    text = (
        f"`{name}`{state} "
        f"({', '.join(str(note) for note in notes if note)}): {field.get('description', '')}"
    )
    return Prose(" ".join(text.split()) + (f" One of {values}." if values else ""))


def _described(part: Any) -> list[Block]:
    blocks = read_markdown(str(part.get("description", "")), Includes()).blocks
    return [Prose(block.text) if isinstance(block, Heading) else block for block in blocks]


def _is_set(part: Any, key: str) -> bool:
    return str(part.get(key)).lower() == "true"


def _resolve(spec: Any, part: Any) -> Any:
    """Follows one reference inside the file; other files and addresses are never opened."""
    if not isinstance(part, dict):
        return {}
    if "$ref" not in part:
        return part
    target = spec if part["$ref"].startswith("#/") else {}
    for key in part["$ref"].split("/")[1:]:
        target = target.get(key.replace("~1", "/"), {})
    return target
