"""An author's feedback becomes a lasting rule in the skill, and a case that guards it."""

from ..skill_files.sections import KEEP, file_sections
from ..skill_files.skill import Skill
from ..skill_files.suite import Case, Expectation
from ..support.errors import BadInput
from ..support.files import digest
from ..support.secrets import redact
from .crew import Crew
from .knowledge import Knowledge

RULES_HEADING = "Standing rules"


def has_rule(skill: Skill, rule: str) -> bool:
    return _line(rule) in f"{skill.text(skill.main)}\n"


def _line(rule: str) -> str:
    return f"- {rule}\n"


def with_rule(skill: Skill, rule: str) -> Skill:
    """The rule is marked to keep, and goes above the first section, where it is read first."""
    if redact(rule) != rule:
        raise BadInput("The feedback holds what looks like a credential.", "Leave it out.")
    text = skill.text(skill.main)
    line = _line(rule)
    found = file_sections(skill.main, text)
    if rules := next((section for section in found if section.heading == RULES_HEADING), None):
        end = rules.start + len(rules.text.rstrip())
        return skill.with_texts({skill.main: f"{text[:end]}\n{line.rstrip()}{text[end:]}"})
    block = f"## {RULES_HEADING}\n\n{KEEP}\n{line}"
    start = next(
        (section.start for section in found if section.level > 1 and not section.is_kept), None
    )
    if start is None:
        return skill.with_texts({skill.main: text + "\n" * (1 + (not text.endswith("\n"))) + block})
    return skill.with_texts({skill.main: f"{text[:start]}{block}\n{text[start:]}"})


async def feedback_case(crew: Crew, knowledge: Knowledge, rule: str) -> Case:
    prompt = await crew.line("write_rule_case", 300, product=knowledge.title, rule=rule)
    nearest = knowledge.recipes_for(rule, 1)
    prompt = prompt or (
        "Show me how to do this "
        f"with {knowledge.title}: {nearest[0].subject if nearest else 'a typical task'}"
    )
    expectation = Expectation(fact=f"The answer keeps to this rule: {rule}")
    return Case(
        name=f"rule_{digest(rule)[:6]}", prompt=prompt, expectations=[expectation], split="dev"
    )
