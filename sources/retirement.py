"""Which parts of a passage speak of things that are removed or deprecated."""

import re
from dataclasses import dataclass, field

from .passages import Code, Passage

_RETIRED_HEADING = re.compile(r"(?i)\b(?:deprecated|obsolete)\b|\(removed\)|^removed\b")
_CHANGE_PAGE = re.compile(
    r"(?i)migrat|upgrading|upgrade guide|breaking|changelog|release.notes|what.?s.new"
)
_NOTICE = re.compile(
    r"(?i)\b(?:(?:is|are|was|were|been|be) (?:now |also |officially |all |completely )*"
    r"(?:deprecated|obsolete|discontinued|(?:removed|dropped)(?= in |\W*$| and | entirely"
    r"|[.,;:]| as of| since)|renamed(?= to `))"
    r"|no longer (?:supported|available|exists?|works?|accepted)|deprecated(?= in | since |[:.)]))"
)
_ANY_REMOVAL = re.compile(r"(?i)\b(?:removed|deprecated|no longer|renamed|dropped)\b")
_REPLACEMENT = re.compile(
    r"(?i)\b(?:use|prefer|see|replaced (?:by|with)|in favou?r of|(?:renamed|switch|migrate"
    r"|moved) to|is now)\b|→|->| \| "
)
_OLD_LABEL = re.compile(r"(?i)\W*(?:before|old|deprecated|legacy|previously)\b(?: \([^)]*\))?\W*$")
_NEW_LABEL = re.compile(r"(?i)\W*(?:after|new|now)\b")
_SUBJECT = re.compile(r"^(?:\w+: )?(?:The (?:\w+ ){0,2})?`([^`]+)`(?: \w+){0,2} $")
_CUES = (
    "deprecat",
    "removed",
    "no longer",
    "obsolete",
    "discontinued",
    "renamed",
    "dropped",
    "before",
)


def sentences(prose: str) -> list[str]:
    return re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +(?=[A-Z`])|\n+", prose)


@dataclass
class Currency:
    current: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """The sentences that announce a removal."""
    named: list[str] = field(default_factory=list)
    """The identifiers that are the subject of such a sentence."""


def is_about_changes(passage: Passage) -> bool:
    return bool(_CHANGE_PAGE.search(f"{passage.page} {passage.heading[0]}"))


def is_retired(passage: Passage) -> bool:
    """Whether the passage as a whole describes something that should no longer be used."""
    opening = re.search(
        r"(?im)^\W*(?:warning\W+)?(?:deprecated(?:[:.]| since)|this \w+ (?:is"
        r"|has been) deprecated)",
        passage.prose[:400],
    )
    return bool(opening) or any(_RETIRED_HEADING.search(heading) for heading in passage.heading)


def currency(passage: Passage) -> Currency:
    texts = [passage.heading[-1], *(block.text for block in passage.blocks)]
    lowered = " ".join([*passage.heading, *texts]).lower()
    if not any(cue in lowered for cue in _CUES):
        return Currency(current=texts)
    result = Currency()
    # In a migration guide, a passage on a removal goes on to list what went.
    is_farewell = is_retired(passage) or (
        is_about_changes(passage) and bool(_ANY_REMOVAL.search(lowered))
    )
    (result.retired if is_farewell else result.current).append(passage.heading[-1])
    label = ""
    for block in passage.blocks:
        if isinstance(block, Code):
            is_old = bool(_OLD_LABEL.match(label)) or is_retired(passage)
            for line in block.text.split("\n"):
                if line.lstrip().startswith(("#", "//", "--")):
                    is_old = bool(_OLD_LABEL.match(line)) or (is_old and not _NEW_LABEL.match(line))
                gone = is_old or (block.language == "diff" and line.startswith("-"))
                (result.retired if gone else result.current).append(line)
        else:
            label = block.text
            for sentence in sentences(block.text):
                _sort_sentence(sentence, is_farewell, result)
    # An example beside the notice does not make its subject current.
    for name in result.named:
        pattern = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        result.current = [pattern.sub(" ", text) for text in result.current]
    return result


def _sort_sentence(sentence: str, is_farewell: bool, result: Currency) -> None:
    notice = _NOTICE.search(sentence)
    if not notice and (not is_farewell or (sentence.startswith("`") and " | " not in sentence)):
        result.current.append(sentence)
        return
    if notice:
        result.notices.append(sentence)
        if subject := _SUBJECT.match(sentence[: notice.start()]):
            result.named.append(subject[1].removesuffix("()"))
    turn = _REPLACEMENT.search(sentence, notice.start() if notice else 0)
    result.retired.append(sentence[: turn.start()] if turn else sentence)
    if turn:
        replacement, _, replaced = sentence[turn.start() :].partition("instead of")
        result.current.append(replacement)
        result.retired.append(replaced)
