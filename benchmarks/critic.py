"""Damages a real skill, and sees what `improve` restores, with the configured real model.

Usage: critic.py DATA_FOLDER OUT_FOLDER [description] [padding] [flags]. Each result stays in
OUT_FOLDER/SCENARIO/uv, for scoring by other means. Replies are cached as usual.
"""

import itertools
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import skillforge
import yaml
from harness import data_folder, show
from skillforge.skill_files.sections import file_sections
from skillforge.skill_files.skill import Skill
from skillforge.support.files import create_folder

WRONG_FLAGS = {
    "--dev ": "--development ",
    "--upgrade-package": "--bump-package",
    "--universal": "--all-os",
}
OPENINGS = [
    "Packaging has a long history in the Python world, and `uv` is only its latest chapter.",
    "It is worth pausing to reflect on why good tooling matters so much to a healthy team.",
    "Over the years, developers have tried many approaches to this problem, each with its merits.",
    "Software is, in the end, a human endeavour, and our tools shape the way that we think.",
    "Few topics stir as much debate among programmers as the management of dependencies.",
]
MIDDLES = [
    "Early adopters often describe a sense of relief, as though a fog had lifted from "
    "their daily work.",
    "The ecosystem has grown enormously since 2010, bringing both opportunity and complexity.",
    "A thoughtful workflow tends to pay for itself many times over during the life of a project.",
    "Speed is pleasant, of course, but predictability is what earns a lasting place in a toolbox.",
    "Every generation of engineers rediscovers the same lessons, in slightly different words.",
    "Communities thrive when newcomers feel welcome and veterans are generous with their time.",
    "There is a certain elegance in a tool that stays out of the way until it is needed.",
]


def padded(text: str, essays: "itertools.cycle[str]") -> str:
    """Three times as long: essays after each section, and then its paragraphs again as a recap."""
    found = file_sections("", text)
    repeats = "".join(
        paragraph.rstrip() + "\n\n" for section in found for _, paragraph in section.paragraphs()
    )
    parts = [text[: found[0].start]]
    for section in found:
        parts.append(section.text.rstrip() + "\n\n")
        while len(parts[-1]) < 2 * len(section.text):
            parts[-1] += next(essays) + "\n\n"
    return "".join(parts) + f"## Recap\n\n{repeats}"


def written(name: str, skill: Skill) -> Path:
    folder = out / name / skill.name
    shutil.rmtree(folder, ignore_errors=True)
    create_folder(folder, skill.files)
    return folder


def improved(name: str, damage: Callable[[Skill], Skill]) -> tuple[Skill, Skill, Path]:
    damaged = damage(original)
    folder = written(name, damaged)
    outcome = skillforge.improve(
        folder, docs=[data / "docs/uv"], rounds=1, settings=skillforge.Settings.load(effort="low")
    )
    show(name, f"{outcome.spent}; kept {outcome.changes}")
    return damaged, Skill.load(folder), folder


def trigger_accuracy(folder: Path) -> float:
    unseen = out / "triggers.yaml"
    unseen.write_text(
        yaml.safe_dump(
            {"triggers": yaml.safe_load((data / "suites/uv.yaml").read_text())["triggers"]}
        )
    )
    rates = skillforge.evaluate(folder, suite=unseen).results[0].triggers
    assert rates and rates.recall is not None and rates.false_triggers is not None
    return (rates.recall + 1 - rates.false_triggers) / 2


def description() -> None:
    *_, folder = improved("description", lambda skill: skill.with_description("Helps with tools"))
    after = trigger_accuracy(folder)
    copies = {"vague": original.with_description("Helps with tools"), "undamaged": original}
    others = ", ".join(
        f"{name} {trigger_accuracy(written(name, skill)):.1%}" for name, skill in copies.items()
    )
    show("Balanced trigger accuracy", f"{after:.1%} ({others})", "85%", after >= 0.85)


def padding() -> None:
    triples = [(OPENINGS[n % 5], MIDDLES[n % 7], MIDDLES[(n // 7 + n + 1) % 7]) for n in range(35)]
    essays = itertools.cycle(map(" ".join, triples))
    damaged, result, _ = improved(
        "padding",
        lambda skill: skill.with_texts(
            {name: padded(skill.text(name), essays) for name in skill.markdown_files}
        ),
    )
    deleted = (damaged.size - result.size) / (damaged.size - original.size)
    kept = "\n".join(result.text(name) for name in result.markdown_files)
    lost = [
        line
        for name in original.markdown_files
        for line in original.text(name).split("\n")
        if line not in kept
    ]
    figure = (
        f"{deleted:.0%} of {damaged.size / original.size:.1f} times the size; {len(lost)} "
        "original lines lost"
    )
    show("Padding deleted", figure, "80%", deleted >= 0.8)


def flags() -> None:
    def with_wrong_flags(skill: Skill) -> Skill:
        texts = {name: skill.text(name) for name in skill.markdown_files}
        for right, wrong in WRONG_FLAGS.items():
            texts = {name: text.replace(right, wrong) for name, text in texts.items()}
        return skill.with_texts(texts)

    _, result, _ = improved("flags", with_wrong_flags)
    before, after = (
        "\n".join(skill.text(name) for name in skill.markdown_files) for skill in (original, result)
    )
    restored = sum(
        after.count(right) >= before.count(right) and wrong not in after
        for right, wrong in WRONG_FLAGS.items()
    )
    show("Flags restored", f"{restored} of 3", "all", restored == 3)


if __name__ == "__main__":
    data, out = data_folder(), Path(sys.argv[2])
    original = Skill.load(data / "rivals/uv")
    for scenario in (description, flags, padding):
        if scenario.__name__ in sys.argv[3:] or not sys.argv[3:]:
            scenario()
