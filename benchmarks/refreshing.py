"""Builds a skill on old docs and refreshes it on new ones, with the configured real model.

Usage: refreshing.py DATA_FOLDER OUT_FOLDER. The libraries stay in OUT_FOLDER.
"""

import csv
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import skillforge
from harness import data_folder, show
from skillforge.skill_files.skill import Skill
from skillforge.skill_files.workspace import Workspace

PARAGRAPH = "Our team mirrors every model to the office server before a release."
# Without it, a small skill would hardly teach anything that the next release removed.
FOCUS = "the cache and the Repository class"
SETTINGS = skillforge.Settings.load(effort="low")


def text_of(folder: Path) -> str:
    skill = Skill.load(folder)
    return "\n".join(skill.text(name) for name in skill.markdown_files)


def refreshed(out: Path, library: str) -> tuple[str, int]:
    """A copy of the built skill's text after a refresh, and the tokens that took."""
    folder = Path(shutil.copytree(out / "built/hub", out / library / "hub"))
    with (folder / "SKILL.md").open("a") as main:
        main.write(f"\n{PARAGRAPH}\n" * (library == "release"))
    batch = skillforge.refresh(out / library, settings=SETTINGS)
    show(library, str(batch))
    return text_of(folder), batch.spent.tokens


def main(drift: Path, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    docs = Path(shutil.copytree(drift / "old", out / "docs"))
    built = skillforge.new(
        name="hub", docs=[docs], focus=FOCUS, out=out / "built", settings=SETTINGS
    )
    show("Built", f"{built.spent}")
    before = text_of(built.folder)

    records = Workspace(built.folder).provenance.sections
    cited = Counter(passage.source.partition("#")[0] for r in records for passage in r.passages)
    page = docs / cited.most_common(1)[0][0]
    names = Counter(re.findall(r"\b[a-z]+(?:_[a-z]+)+(?=[(=])", page.read_text()))
    name = next(name for name, _ in names.most_common() if name in before)
    page.write_text(page.read_text().replace(name, f"{name}_v2"))
    _, tokens = refreshed(out, "page")
    share = tokens / built.spent.tokens
    show(f"Renaming {name} on its most cited page", f"{share:.0%}", "a fifth", share <= 0.2)

    shutil.rmtree(docs)
    shutil.copytree(drift / "new", docs)
    after, _ = refreshed(out, "release")
    rows = csv.DictReader((drift / "CHANGES.tsv").read_text().splitlines(), delimiter="\t")
    removed = [row["identifier"] for row in rows if row["status"] != "both"]
    was, left = ([name for name in removed if name in text] for text in (before, after))
    show("Removed names in the skill", f"{was} before, {left} after", "none", not left)
    show(
        "The added paragraph", "kept" if PARAGRAPH in after else "lost", "kept", PARAGRAPH in after
    )


if __name__ == "__main__":
    main(data_folder() / "drift/huggingface-hub", Path(sys.argv[2]).resolve())
