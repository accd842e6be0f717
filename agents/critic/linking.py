"""Linking a new reference from SKILL.md."""

import re
from collections.abc import Sequence

from ...skill_files.sections import sections
from ...skill_files.skill import Skill
from .edits import Splice, appended

MOST_REFERENCES = 20


def reference_line(title: str, path: str, scope: str = "") -> str:
    return f"- [{title}]({path})" + (f": {scope}" if scope else "") + "\n"


def linked(skill: Skill, lines: Sequence[str]) -> Splice:
    """Adds lines to SKILL.md's list of references, or starts one."""
    text = skill.text(skill.main)
    items = list(
        re.finditer(
            r"(?m)^[-*] +\[[^\]\n]+\]\((?!\w+:|\.\.)[^)\n]+\.md\).*\n(?:[ \t]+\S.*\n)*", text
        )
    )
    is_open = items and not any(
        s.is_kept and s.file == skill.main and s.start <= items[-1].start() < s.end
        for s in sections(skill)
    )
    if is_open:
        return Splice(skill.main, items[-1].end(), items[-1].end(), "".join(lines))
    return appended(
        skill,
        skill.main,
        "## More tasks\n\nRead the file that fits the request before you answer.\n\n"
        + "".join(lines),
    )
