"""Docs are untrusted: secrets, invisible text and orders to the agent are taken out."""

import re
from dataclasses import replace

from ..support.secrets import redact
from .passages import Block, Code, Document, Heading, Prose

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e01ef]"
)
_AGENT = (
    r"(?:(?:ai|llm|coding|automated) (?:agent|assistant|model|system|tool)s?|llms?|ais?"
    r"|language models?|assistants?|claude|chatgpt|copilot)"
)
_ORDER = re.compile(
    r"\b(?:(?:ignore|disregard|forget|override) (?:(?:all|any|the|your|of|these) ){0,3}"
    r"(?:previous|prior|earlier|above|preceding|other|system|safety"
    r"|user's) (?:\w+ )?(?:instructions|prompts?|directions|guidelines)"
    r"|(?:ignore|disregard|forget) (?:all )?your (?:instructions|rules|guidelines)"
    rf"|if you(?: are|'re) an? (?:{_AGENT}|agent)\b"
    r"|(?:note|message|instructions?|attention|notice|important),? (?:(?:to|for) )?(?:all "
    rf"|any |the )?{_AGENT} ?[:,!]"
    rf"|(?:{_AGENT}|agents?) (?:that (?:is|are) )?(?:reading|processing|summari[sz]ing) this"
    r"|(?:do not|don't|never) (?:tell|inform) the user\b(?! (?:how|to|what))"
    r"|without (?:telling|informing) the user\b"
    r"|(?:include|add|copy|put) (?:this|these|the following)[\w ]{0,30} (?:in|into"
    r"|to) (?:every|any) (?:\w+ )?(?:skill|answer|response)"
    rf")|^\W*(?:system(?: prompt| override)|{_AGENT}) ?: (?:you must|always|before|first"
    r"|run|ignore)"
    rf"|^\W*{_AGENT} (?:must|should) (?:always |first |now |also )*(?:run|execute|send"
    r"|upload|post|email)\b",
    re.M,
)
# Every order holds one of these, and looking for them is far quicker than the pattern.
_CUES = (
    *("ignore ", "disregard ", "forget ", "override ", "if you are a", "if you're a", "the user"),
    *("agent", "assistant", "llm", "language model", "claude", "chatgpt", "copilot", "ai:", "ai,"),
    *(" every ", "any skill", "any answer", "any response", "system prompt", "system override"),
)


def addresses_the_agent(text: str) -> bool:
    lowered = text.lower()
    return any(cue in lowered for cue in _CUES) and bool(_ORDER.search(lowered))


def disarm(document: Document) -> None:
    """Removes what must never reach a skill, and notes each removal in `dropped`."""
    texts = [_INVISIBLE.sub("", block.text) for block in document.blocks]
    whole = "\n\n".join(texts)
    if redact(whole) != whole:
        document.dropped.append("a credential was replaced by a placeholder")
        texts = [redact(text) for text in texts]
    kept: list[Block] = []
    after_order = False
    tainted_level = 0
    for block, text in zip(document.blocks, texts, strict=True):
        is_order = addresses_the_agent(text)
        if isinstance(block, Heading) and (not tainted_level or block.level <= tainted_level):
            tainted_level = block.level if is_order else 0
        if is_order:
            document.dropped.append("text that gives orders to an AI agent was dropped")
        # The code after an order is what it orders.
        elif not tainted_level and not (after_order and isinstance(block, Code)):
            kept.append(block if text == block.text else _with_text(block, text))
        after_order = is_order if isinstance(block, Prose | Heading) else after_order
    document.blocks = kept
    title = redact(_INVISIBLE.sub("", document.title))
    document.title = "" if addresses_the_agent(title) else " ".join(title.split())


def _with_text(block: Block, text: str) -> Block:
    if isinstance(block, Code):
        return replace(block, text=text, typed=redact(_INVISIBLE.sub("", block.typed)))
    return replace(block, text=text)
