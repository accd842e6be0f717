"""The products that skillforge knows, with the user's own from skillforge.yaml."""

from functools import cache
from pathlib import Path

from ..support.errors import BadInput
from ..support.settings import Product, Settings
from ..support.yaml_files import parse_yaml, suggest


@cache
def _built_in() -> dict[str, Product]:
    entries = parse_yaml(Path(__file__).with_name("catalog.yaml").read_text("utf-8"), "catalog")
    return {name: Product.model_validate(entry) for name, entry in entries.items()}


def products(settings: Settings | None = None) -> dict[str, Product]:
    """A user's entry with a built-in name changes only the keys that it sets."""
    merged = dict(_built_in())
    for name, entry in (settings or Settings.load()).products.items():
        changes = entry.model_dump(exclude_unset=True)
        merged[name] = merged.get(name, Product(title=name)).model_copy(update=changes)
    return merged


def find_product(name: str, settings: Settings) -> Product:
    known = products(settings)
    if name not in known:
        hint = suggest(name, known) or "Or use --name with --docs."
        raise BadInput(f"Unknown product '{name}'.", f"{hint} `skillforge products` lists them.")
    return known[name]


def product_of_skill(skill_name: str, settings: Settings) -> str | None:
    """The catalog's name for a skill called `bigquery` or `bigquery-basics`."""
    matches = [name for name in products(settings) if f"{skill_name}-".startswith(f"{name}-")]
    return max(matches, key=len, default=None)


def neighbours_of(name: str, settings: Settings) -> list[str]:
    """The titles of the products that are mistaken for this one."""
    catalog = products(settings)
    entry = catalog.get(product_of_skill(name, settings) or "")
    others = entry.neighbours if entry else []
    return [catalog[other].title if other in catalog else other for other in others]
