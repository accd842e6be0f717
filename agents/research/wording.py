"""What the docs' sentences say about their examples. These patterns know English only."""

import re

from ...sources.retirement import sentences

MAX_LEAD = 260
CONNECTIVE = re.compile(
    r"(?i)^(?:(?:tip|note|important): |(?:for example|or|and|then|also|similarly|alternatively"
    r"|instead|however|additionally|finally|further),? )+"
)
VAGUE = re.compile(
    r"(?i)\b(?:this|that|these|those|it|them|so|above|following|instead|example|e\.g|either"
    r"|the same|the command$|^continue)\b"
)
OUTCOME = re.compile(
    r"(?i)\b(?:outputs?|results?|response|looks?) (?:is |are |will |should )?(?:be |looks? )?"
    r"(?:similar|like|as follows|the following)"
    r"|\b(?:will|would|should) (?:then |also |now )?"
    r"(?:be |look|include|contain|result|see|display|fail|produce)"
    r"|\b(?:resulting|invalid|incorrect|not recommended|(?:an|the following) error|fails)\b"
    r"|\b(?:anti-?pattern|bad practice|inefficient|insecure|vulnerable|security (?:risk|threat))\b"
    r"|^(?:output|result|response|before|bad|wrong)\b"
)
STEP_NOISE = re.compile(
    r"(?i)^(?:for (?:more|details|further|information)|before (?:trying|you)|see |learn more"
    r"|to (?:authenticate|learn)|click |go to |select |replace |\(?optional|enter the following"
    r"|in the [\w ]+ (?:console|editor|pane)|a complete guide)"
    r"|^\W*(?:note|tip|important|warning|example|where)s?\W*$"
    r"|^(?-i:`?[A-Z_0-9]+`? ?(?::|is ))|^\w+ is (?:the name of|your) "
)
INSTRUCTION = re.compile(
    r"(?i)\b(?:use|pass|provide|set|add|specify|supply|include|run)\b|\bcan be \w+ed\b"
    r"|\b(?:accepts?|supports?) (?:an?|the) `|^`[^`]+`:"
)
_VERBS = (
    "Add|Append|Build|Cancel|Change|Check|Clear|Compile|Configure|Connect|Convert|Copy|Create"
    "|Declare|Define|Delete|Deploy|Disable|Download|Enable|Export|Filter|Find|Generate|Get|Import"
    "|Insert|Install|List|Load|Pin|Publish|Query|Remove|Rename|Restore|Run|Search|Set|Show|Sync"
    "|Uninstall|Update|Upgrade|Upload|View"
)
IMPERATIVE = re.compile(rf"(?:{_VERBS}) \S+ \S")
_BY_MEANS = r"(?:with|using|by (?:passing|running|using|setting)) (?:the |an? )?`[^`]+`"
_PURPOSES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?:if you (?:want|need|would like) )?to (?P<goal>[a-z].{8,110}?)"
        r"(?:, (?:you can |simply |just )?(?:use|run|pass|set|add|enter|call|specify|provide"
        r"|include|follow|invoke)\b|, e\.g\.|[:.]$)",
        r"(?:use|pass|run) (?:the )?`[^`]+`(?: \w+)? to (?P<goal>[a-z][^,`]{8,90})[:.]$",
        r"(?:the )?`[^`]+`(?: \w+)? (?:can be|may be|is) used to (?P<goal>[a-z][^,]{8,90})[:.,]",
        r"the (?:following|next) \w+ (?:shows|demonstrates) how to (?P<goal>[a-z][^,`]{8,90})[:.]$",
        rf"you can (?:also )?(?P<goal>[a-z][^,`]{{8,90}}?) {_BY_MEANS}",
        rf"(?P<goal>(?:{_VERBS}) [^,`]{{4,90}}?) {_BY_MEANS}[^,]*$",
        rf"`[^`]+`: (?P<goal>(?:{_VERBS}|Do not) [^`]{{8,90}}?)\.?$",
        rf"(?P<goal>(?:{_VERBS}) [^,]{{8,90}}):$",
    )
]
_INTRODUCTION = re.compile(
    r"(?i)\b(?:following|next|this) (?:\w+ ){0,2}(?:example|query|command|statement|sample)|^to \w"
)
_LOOKS = re.compile(r"(?i)\b(?:to|can) (?:view|verify|check|confirm|see|inspect)\b")
_MAKES = ("Add", "Create", "Delete", "Install", "Load", "Remove", "Set", "Update")
_EMPTY = re.compile(
    r"(?i)^(?:for example|e\.g\.|for instance|as follows|like (?:so|this)|or|then|and)\W*$"
)


def stated_goal(lead: str) -> str:
    """The task, if the lead-in gives it in words that stand alone, as in 'To do this, ...'."""
    last = CONNECTIVE.sub("", sentences(lead)[-1])
    found = next(filter(None, (purpose.match(last) for purpose in _PURPOSES)), None)
    goal = (
        re.sub(r"(?i)^instead |,? e\.g\..*|, (?:re-)?\w+ the .*", "", found["goal"]).strip(" ,")
        if found
        else ""
    )
    is_clear = len(goal.split()) >= 3 and not VAGUE.search(goal) and goal.count("`") % 2 == 0
    return goal[0].upper() + goal[1:] if is_clear else ""


def has_another_purpose(lead: str, heading: str) -> bool:
    """Whether the lead-in is about looking at something that the heading's task made."""
    return bool(_LOOKS.search(lead)) and heading.startswith(_MAKES)


def summary_as_goal(summary: str) -> str:
    """A docstring's first sentence without a label such as '[Beta]', if it is an order."""
    order = re.fullmatch(
        r"(?:\[\w+\] |[\w ]{1,12}: )?([A-Za-z][a-z]*[^s\W] (?!for |of )[^`:]{5,80}?)\.?", summary
    )
    return order[1][0].upper() + order[1][1:] if order else ""


def lead_in(paragraphs: list[str]) -> str:
    """The one or two sentences before an example that say what it is for."""
    said = [
        sentence
        for text in paragraphs[-4:]
        for sentence in sentences(text)
        if not (STEP_NOISE.search(text) and len(sentences(text)) < 3)
        and not STEP_NOISE.search(sentence)
        and not _EMPTY.match(sentence)
    ]
    if not said:
        return ""
    last = said[-1]
    introductions = [sentence for sentence in said[-4:] if _INTRODUCTION.search(sentence)]
    if introductions and not (last.endswith(":") and INSTRUCTION.search(last)):
        return introductions[-1][:MAX_LEAD]
    # The paragraph before may be about the example before.
    both = " ".join(said[-2:])
    leans_back = (VAGUE.search(last) or len(last) < 40) and any(both in text for text in paragraphs)
    return both if leans_back and len(both) <= MAX_LEAD else last[:MAX_LEAD]
