"""Finds the recipes in some docs."""

import re
from collections import Counter
from collections.abc import Iterator

from ...skill_files.grounding import Vocabulary
from ...skill_files.identifiers import FLAG
from ...sources.formats.python_api import SIGNATURE
from ...sources.passages import Code, Page, Passage, Prose
from ...sources.retirement import currency, is_retired, sentences
from .api import Api, without_type
from .examples import shortened, tidied
from .mentions import mentions
from .recipes import Found, Recipe
from .wording import MAX_LEAD, OUTCOME, STEP_NOISE, has_another_purpose, lead_in

_TAB_LABEL = re.compile(
    r"(?i)(?:sql|bq|gcloud|python|cli|console|api|rest|examples?|syntax|(?:basic )?usage|synopsis"
    r"|php|java|go|node\.js|c#|ruby|curl|terraform|(?:java|type)script|flags and arguments)[ \d]*"
)


def mine(vocabulary: Vocabulary, longest: int) -> list[Recipe]:
    """Every recipe of the docs whose example has at most `longest` characters."""
    pages, api = vocabulary.corpus.pages, Api(vocabulary.corpus)
    copies = Counter(
        (passage.heading[-1], passage.hash) for page in pages for passage in page.passages
    )
    # Text that is pasted into many pages, such as set-up steps, says nothing about any of them.
    boilerplate = {
        heading
        for (heading, _), count in copies.items()
        if count >= 4 and not _says_nothing(heading)
    }
    return [
        recipe
        for page in pages
        for recipe in _mine_page(page, vocabulary, longest, boilerplate, api)
    ]


def _mine_page(
    page: Page, vocabulary: Vocabulary, longest: int, boilerplate: set[str], api: Api
) -> Iterator[Recipe]:
    subject, position = page.title, 0
    for passage in page.passages:
        telling = [heading for heading in passage.heading if not _says_nothing(heading)] or [
            page.title
        ]
        if telling[-1] not in boilerplate:
            subject = telling[-1]
        if is_retired(passage) or passage.heading[-1] in boilerplate:
            continue
        found = [*_examples(passage, vocabulary, longest, api), *mentions(passage, vocabulary)]
        for turn, (lead, example, names, pattern, is_quoted, follow_up) in enumerate(found):
            is_aside = len(passage.code) == 1 and has_another_purpose(lead, subject)
            if not is_aside and not vocabulary.announced_retired.intersection(names):
                place = passage, page, position, subject
                content = lead, example, tuple(names), pattern, is_quoted
                yield Recipe(*place, *content, is_first=not turn, follow_up=follow_up)
                position += bool(example)


def _says_nothing(heading: str) -> bool:
    return bool(_TAB_LABEL.fullmatch(heading))


def _examples(passage: Passage, vocabulary: Vocabulary, longest: int, api: Api) -> Iterator[Found]:
    before: list[str] = []
    current = "\n".join(currency(passage).current)
    for place, block in enumerate(passage.blocks):
        if isinstance(block, Prose):
            before.append(block.text)
        elif block.title == SIGNATURE:
            if (summary := _summary(passage)) and (example := api.example(passage)):
                yield Found(summary, example, [passage.heading[-1].rpartition(".")[2]])
            return
        else:
            lead = lead_in(before)
            code = _completed(shortened(tidied(block), longest), vocabulary)
            is_outcome = (
                bool(before) and OUTCOME.search(sentences(before[-1])[-1]) and not block.typed
            )
            is_shown_as_current = block.text.rpartition("\n")[2] in current
            if (
                code.language not in ("", "text")
                and len(code.text) <= longest
                and not is_outcome
                and is_shown_as_current
            ):
                names = vocabulary.in_code(code)
                if all(vocabulary.standing(name) == "current" for name in names):
                    lead = lead or ("" if before[4:] else _summary_of(code, passage))
                    follow_up = _follow_up(passage, place)
                    yield Found(lead, code, names, is_quoted=True, follow_up=follow_up)
            before = []


def _completed(code: Code, vocabulary: Vocabulary) -> Code:
    """A command that ends in an ellipsis gets the operands that the docs usually give it."""
    if code.language != "bash" or "\n" in code.text or not code.text.endswith(" ..."):
        return code
    command = "".join(vocabulary.in_code(code)[:1])
    operands = vocabulary.plain_use(command).removeprefix(command)
    return Code(code.text.removesuffix(" ...") + operands, "bash") if operands else code


def _follow_up(passage: Passage, place: int) -> str:
    after = passage.blocks[place + 1 : place + 3]
    is_about_it = after and all(isinstance(block, Prose) for block in after)
    return sentences(after[0].text)[0] if is_about_it and after[0].text.endswith(".") else ""


def _summary_of(code: Code, passage: Passage) -> str:
    """The passage's first sentence, unless that is about a flag which the example lacks."""
    summary = _summary(passage)
    return summary if all(flag in code.text for flag in FLAG.findall(summary)) else ""


def _summary(passage: Passage) -> str:
    first = sentences(without_type(passage))[0]
    if STEP_NOISE.search(first):
        return ""
    return (
        ""
        if re.match(r"Args:|Returns:|See\b|`[\w.]+`(?:,|$)", first) or len(first) < 12
        else first[:MAX_LEAD]
    )
