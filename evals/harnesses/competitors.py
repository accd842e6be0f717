"""The other skills that an agent can choose from."""

import contextlib
from functools import cache
from pathlib import Path

from ...skill_files.skill import Skill, description_lines, main_file
from ...skill_files.workspace import PROPOSAL_SUFFIX
from ...sources.catalog import product_of_skill, products
from ...sources.search import overlap, words
from ...support.errors import BadInput
from ...support.settings import Settings
from ...support.yaml_files import parse_yaml

MOST_COMPETITORS = 5


def _stub(name: str, description: str) -> Skill:
    text = f"---\nname: {name}\n{description_lines(description)}---\n\n{description}\n"
    return Skill({"SKILL.md": text.encode()})


@cache
def everyday() -> dict[str, tuple[Skill, str]]:
    """By name, an everyday skill and a request that needs it."""
    entries = parse_yaml(
        Path(__file__).with_name("everyday.yaml").read_text("utf-8"), "everyday.yaml"
    )
    return {
        name: (_stub(name, entry["description"]), entry["request"])
        for name, entry in entries.items()
    }


def competitors_of(
    skill: Skill, folder: Path | None, product: str, settings: Settings
) -> tuple[Skill, ...]:
    """Two everyday skills, and its nearest siblings or else its neighbours in the catalog."""
    own = set(words(f"{skill.name} {skill.description}"))
    siblings = sorted(
        _siblings(folder, skill.name),
        key=lambda other: -overlap(own, set(words(other.description))),
    )
    catalog = products(settings)
    entry = catalog.get(product or product_of_skill(skill.name, settings) or "")
    neighbours = [
        _stub(name, f"{catalog[name].summary} Use when the user works with {catalog[name].title}.")
        for name in (entry.neighbours if entry else [])
        if name in catalog and name != skill.name
    ]
    usual = [stub for name, (stub, _) in everyday().items() if name != skill.name][:2]
    return tuple(
        {
            other.name: other for other in [*usual, *(siblings or neighbours)[:MOST_COMPETITORS]]
        }.values()
    )


def _siblings(folder: Path | None, name: str) -> list[Skill]:
    found = []
    for path in sorted(folder.parent.iterdir()) if folder and folder.parent.is_dir() else []:
        with contextlib.suppress(BadInput, OSError):  # a broken sibling is lint's business
            if (
                path != folder
                and path.name[0] != "."
                and not path.name.endswith(PROPOSAL_SUFFIX)
                and main_file(path)
            ):
                other = Skill.load(path)
                # Another copy of the candidate would leak it into the baseline.
                if other.name != name and other.description and not other.is_called_by_name:
                    found.append(other)
    return found
