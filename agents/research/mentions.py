"""Flags, variables and commands that the prose tells users to use and no example there shows."""

import re
from collections.abc import Iterator

from ...skill_files.grounding import Vocabulary
from ...skill_files.identifiers import FLAG, inline_code
from ...sources.passages import Code, Passage, Prose
from ...sources.retirement import sentences
from .examples import tidied
from .recipes import Found
from .wording import INSTRUCTION, MAX_LEAD, STEP_NOISE, VAGUE, stated_goal

_VARIABLE = re.compile(r"[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+")
_TERM = re.compile(r"`[^`]+`(?: or `[^`]+`)?")


def mentions(passage: Passage, vocabulary: Vocabulary) -> Iterator[Found]:
    shown = "\n".join(code.text for code in passage.code)
    said = [
        sentence
        for block in passage.blocks
        if isinstance(block, Prose)
        for sentence in sentences(block.text)
    ]
    for number, sentence in enumerate(said):
        if "`" not in sentence or len(sentence) > MAX_LEAD or STEP_NOISE.search(sentence):
            continue
        if not (lead := _lead(said, number)):
            continue
        spans, commands = inline_code(sentence), _commands_in(sentence, vocabulary)
        if (order := _ordered(sentence, commands)) and f"{order.text}\n" not in f"{shown}\n":
            names = vocabulary.in_code(order)
            if all(vocabulary.standing(name) == "current" for name in names):
                shown += f"\n{order.text}"
                yield Found(lead, order, names)
                continue
        flags = [flag for span in spans for flag in FLAG.findall(span)]
        variables = [s for s in spans if _VARIABLE.fullmatch(s)] * ("environment var" in sentence)
        named = flags or variables or commands
        new = [n for n in named if n not in shown and vocabulary.standing(n) == "current"]
        if not new or len(named) > 2:
            continue
        shown += f"\n{new[0]}"
        if variables and not flags:
            yield Found(lead, None, new[:1])
        elif pattern := _command_for(passage, commands, said[:number], vocabulary):
            yield _with_command(lead, new[0], pattern, vocabulary)
        elif any(span.startswith((f"{new[0]} ", f"{new[0]}=")) for span in spans):
            yield Found(lead, None, new[:1])


def _lead(said: list[str], number: int) -> str:
    """The sentence, if it tells the user something, with the neighbour that it needs."""
    sentence = said[number]
    if _TERM.fullmatch(sentence) and said[number + 1 :]:
        return f"{sentence}: {said[number + 1][:MAX_LEAD]}"
    if not INSTRUCTION.search(sentence):
        return ""
    leans_back = number and VAGUE.search(sentence) and len(said[number - 1]) < MAX_LEAD
    return f"{said[number - 1]} {sentence}" if leans_back else sentence


def _ordered(sentence: str, commands: list[str]) -> Code | None:
    """The command of a sentence such as 'To do this, run `that`'."""
    found = re.search(r", (?:run|use) `([^`]+)`(?:[.,]| \(|$)", sentence)
    is_whole = found and commands and found[1].startswith(commands[0]) and stated_goal(sentence)
    return Code(found[1], "bash") if found and is_whole else None


def _with_command(lead: str, name: str, pattern: Code, vocabulary: Vocabulary) -> Found:
    """An example if the docs' words settle it, and otherwise what a model can compose one from."""
    command = "".join(vocabulary.in_code(pattern)[:1])
    names, spans = list(dict.fromkeys(filter(None, [command, name]))), inline_code(lead)
    if name[0] != "-":
        has_goal = stated_goal(lead)
        return Found(lead, pattern, names) if has_goal else Found(lead, None, names, pattern)
    whole = next((s for s in spans if s.startswith(f"{command} ") and name in s), "")
    if whole and not whole.endswith(name):
        return Found(lead, Code(whole, "bash"), vocabulary.in_code(Code(whole, "bash")))
    is_a_switch = not vocabulary.takes_a_value(name) and (
        whole or re.search(rf"`{name}`(?: flag|:)", lead) or name.startswith("--no-")
    )
    with_value = (s for s in spans if re.fullmatch(rf"{name}[ =][^\s{{|\[]+", s))
    if written := name if is_a_switch else next(with_value, ""):
        text = pattern.text.replace(command, f"{command} {written}", 1)
        return Found(lead, Code(text, "bash"), names)
    return Found(lead, None, names, pattern)


def _command_for(
    passage: Passage, named: list[str], before: list[str], vocabulary: Vocabulary
) -> Code | None:
    """The command that a flag belongs to, if the passage itself tells."""
    lines = [
        tidied(code).text.partition("\n")[0] for code in passage.code if code.language == "bash"
    ]
    # Without their own flags, which would blur the one that is being shown.
    examples = [Code(re.split(r" -| [|&<>\\]", line)[0][:160], "bash") for line in lines]
    shown = {
        name: code.text
        for code in reversed(examples)
        for name in vocabulary.in_code(code)[:1]
        if " " in name
    }
    context = [*reversed(before), *reversed(passage.heading)]
    in_context = (name for text in context for name in _commands_in(text, vocabulary))
    command = next(iter(named), "") or next(in_context, "") or next(reversed(shown), "")
    if not command:
        return None
    has_operands = shown.get(command, command) != command
    use = shown[command] if has_operands else vocabulary.plain_use(command)
    return Code(use, "bash") if use else None


def _commands_in(text: str, vocabulary: Vocabulary) -> list[str]:
    names = vocabulary.identifiers(text) if "`" in text else []
    return [name for name in names if " " in name and not vocabulary.needs_subcommand(name)]
