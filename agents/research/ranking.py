"""Ranks recipes by how much users need them, with no model."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from ...skill_files.grounding import Vocabulary
from ...skill_files.identifiers import CONFIGS, SHELLS
from ...sources.retirement import is_about_changes
from ...sources.search import Index, words
from ...sources.weights import page_weights
from .api import signature_of
from .recipes import Recipe
from .wording import OUTCOME

_EXPLAINS_PLACEHOLDERS = re.compile(r"Replace the following|Where:")
_SYNOPSIS = re.compile(r"\[ ?,|\[ ?[A-Z-]|\{ ?\w+ \||(?<!\S)\.\.\.(?!\S)|…|\bFLAGS\b")
_PLACEHOLDER = re.compile(
    r"(?<![\w$])(?:[A-Z_]+_(?:ID|NAME|PATH)|LOCATION|INTEGER\d?|<[\w-]+>)(?![\w=])"
)
_UNSTABLE = re.compile(r"(?i)\b(?:preview|experimental|alpha|unstable)\b")
_PLUMBING = re.compile(
    r"^(?:to|from)_(?:api|dict|json|proto|string)|^(?:get|items|keys|values|close|path)$"
)


class Ranking:
    def __init__(
        self, recipes: Sequence[Recipe], vocabulary: Vocabulary, prefer: str = "", focus: str = ""
    ) -> None:
        self._recipes, self._vocabulary = recipes, vocabulary
        self._pages = page_weights(vocabulary.corpus)
        self._prefer = re.compile(prefer or "(?!)", re.I)
        examples = [recipe for recipe in recipes if recipe.example]
        self._feature_pages = _pages_per(
            {(f, r.page.address) for r in examples for f in r.features}
        )
        self._uses = Counter((f, r.page.address) for r in recipes for f in _teaches(r))
        self._most_uses: Counter[str] = Counter()
        for (feature, _), uses in self._uses.items():
            self._most_uses[feature] = max(self._most_uses[feature], uses)
        commands = [(r.command, r.page.address) for r in recipes if r.command]
        self._command_pages = _pages_per(set(commands))
        self._usual_command_pages = median([self._command_pages[c] for c, _ in commands] or [1])
        self._language_pages = _pages_per({(r.language, r.page.address) for r in recipes})
        self._program_pages = _pages_per(
            {(_program(r), r.page.address) for r in examples if _program(r)}
        )
        programming = [
            name
            for name, _ in self._language_pages.most_common()
            if name not in (*SHELLS, *CONFIGS, "sql")
        ]
        self._main_language = programming[0] if programming else ""
        self._recurrences: dict[str, float] = {}
        self._in_focus: set[int] = set()
        if focus:
            index = Index(
                [f"{' '.join(r.passage.heading)} {r.lead} {' '.join(r.names)}" for r in recipes]
            )
            self._in_focus = {
                id(recipes[place]) for place in index.best(focus, max(len(recipes) // 4, 5))
            }

    def ranked(self) -> list[tuple[Recipe, float]]:
        """Best first. Each is valued for what it adds to those before it, so repeats sink."""
        taught: Counter[str] = Counter()
        priors = [self._prior(recipe) for recipe in self._recipes]
        heap = [(-math.inf, place) for place in range(len(priors))]
        result = []
        while heap:
            _, place = heapq.heappop(heap)
            recipe = self._recipes[place]
            value = priors[place] * self._novelty(recipe, taught)
            if heap and value < -heap[0][0]:
                heapq.heappush(heap, (-value, place))
            elif value > 0:
                taught.update({*recipe.features, *_places(recipe), _content(recipe)})
                result.append((recipe, value))
        return result

    def _novelty(self, recipe: Recipe, taught: Counter[str]) -> float:
        if taught[_content(recipe)]:
            return 0
        gains = sorted(
            (self._gain(feature, recipe) for feature in recipe.features if not taught[feature]),
            reverse=True,
        )
        command = recipe.command
        if command and recipe.features != {command} and not taught[command]:
            gains = [gain * 0.9 for gain in gains]  # its plain use introduces a command best
        page, section = (taught[place] for place in _places(recipe))
        # One new thing per example is the ideal; a pile of them is not worth their sum.
        new = sum(gain * 0.15**order for order, gain in enumerate(gains))
        return (new + 0.55 / (1 + section) + 0.45 / (1 + page)) / (1 + 0.03 * page)

    def _gain(self, feature: str, recipe: Recipe) -> float:
        """A feature is best taught by the page that is about it."""
        at_home = self._uses[feature, recipe.page.address] / self._most_uses[feature]
        return self._recurrence(feature) * (0.5 + 0.5 * at_home**0.5)

    def _recurrence(self, feature: str) -> float:
        """Docs come back to what users need most.

        A flag counts where it stands with its command.
        """
        if feature not in self._recurrences:
            command, _, last = feature.rpartition(" ")
            is_option = bool(command) and (not last[0].isalpha() or last.endswith("+"))
            mentions = self._vocabulary.passages_with(command if is_option else feature)
            breadth = 0.0
            if is_option:
                breadth = math.log(1 + len({passage.page for passage in mentions}))
                together = re.compile(
                    rf"{re.escape(command)}\b.*{re.escape(last)}"
                    if last[0] != "-"
                    else rf"(?<![\w-]){re.escape(last)}(?![\w-])"
                )
                mentions = [passage for passage in mentions if together.search(passage.text)]
            weights = {passage.page: self._pages[passage.page] for passage in mentions}
            spread = min(sum(weights.values()), 8) + self._feature_pages[feature]
            self._recurrences[feature] = (
                0.1
                + 0.2 * math.log(min(len(mentions), 12) + 1)
                + 0.35 * math.log(spread + 1)
                + 0.08 * breadth
            )
        return self._recurrences[feature]

    def _prior(self, recipe: Recipe) -> float:
        prior = (
            self._pages[recipe.page.address]
            * (140 / max(recipe.bare_size, 140)) ** 0.35
            * self._fit(recipe)
        )
        if recipe.is_api:
            prior *= self._api_weight(recipe)
        elif recipe.example:
            prior *= _clarity(recipe) * _centrality(recipe)
        else:
            prior *= (0.6 if recipe.pattern else 0.4) * _centrality(recipe)
        prior *= self._popularity(recipe.command)
        headings = " ".join(recipe.passage.heading)
        prior *= (
            0.5 if is_about_changes(recipe.passage) or re.search(r"(?i)legacy", headings) else 1
        )
        prior *= 2.2 if self._prefer.search(f"{headings} language:{recipe.language}") else 1
        return prior * (5 if id(recipe) in self._in_focus else 1)

    def _popularity(self, command: str) -> float:
        """Around 1: the command that many pages run is the one that users run."""
        if not self._command_pages[command]:
            return 1
        return (self._command_pages[command] / self._usual_command_pages) ** 0.2

    def _fit(self, recipe: Recipe) -> float:
        """How much the example is about this product, in a language that its users write."""
        if not any(recipe.features):
            return 0.2
        if not recipe.language or recipe.is_api:
            return 1
        if recipe.language not in (*SHELLS, *CONFIGS, "sql", self._main_language):
            return 0.1
        if program := _program(recipe):
            ((main, most),) = self._program_pages.most_common(1) or [(program, 1)]
            is_its_sibling = program.startswith(main)  # as `gitk` is to `git`
            return 0.2 + 0.8 * (is_its_sibling or min(1, 2 * self._program_pages[program] / most))
        return 0.35 + 0.65 * min(
            1, 1.5 * self._language_pages[recipe.language] / max(self._language_pages.values())
        )

    def _api_weight(self, recipe: Recipe) -> float:
        """Users call the methods of the README's class, and set options on the rest."""
        owner, _, member = recipe.passage.heading[-1].rpartition(".")
        signature = signature_of(recipe.passage)
        if _PLUMBING.search(member):
            return 0.05
        subject = owner or member
        mentions = self._vocabulary.passages_with(subject)
        is_entry_point = any(
            subject in code.text for p in mentions if "README" in p.source for code in p.code
        )
        weight = (
            1
            if is_entry_point
            else 0.1 + 0.12 * math.log(1 + sum(subject not in p.heading for p in mentions))
        )
        if not owner and re.search(r"\bclient\b|^\w+\(\*\*\w+\)$|_ref\b", signature):
            return 0.05  # the library makes it, or it is only a bag of options
        return weight * (1.6 if is_entry_point and "(" in signature else 1)


def is_plain(recipe: Recipe) -> bool:
    """Whether it has an example that could be run much as it stands."""
    may_fail = OUTCOME.search(f"{recipe.lead} {recipe.follow_up}")
    return bool(recipe.example and any(recipe.features) and not may_fail and _clarity(recipe) > 0.6)


def _clarity(recipe: Recipe) -> float:
    """A small solver adapts real values better than placeholders, and one idea better than many."""
    assert recipe.example
    text = recipe.example.text
    after = recipe.passage.text.rpartition(text.split()[-1])[2][:40]
    is_template = len(_PLACEHOLDER.findall(text)) > 1 or _EXPLAINS_PLACEHOLDERS.search(after)
    has_another = len(recipe.passage.code) > 1
    return math.prod(
        [
            0.55 if _SYNOPSIS.search(text) and recipe.language != "python" else 1,
            0 if re.search(r"\[(?:FLAGS|OPTIONS)\]", text) else 1,
            (0.5 if has_another else 0.8) if is_template else 1,
            0.88 ** min(_extras(recipe), 5),
            1 if recipe.is_quoted else 0.7,
            0.6 if _UNSTABLE.search(text) else 1,
            0.75 + 0.6 * _shows_its_subject(recipe),
        ]
    )


def _centrality(recipe: Recipe) -> float:
    """Docs go from the usual case to the rare ones, and give the usual one a heading.

    And as in any language, what is said often has a short name.
    """
    is_shell = recipe.language in SHELLS
    names = [feature.rpartition(" ")[2] if is_shell else feature for feature in recipe.features]
    parts = [re.findall(r"[a-z]+", name.lower()) for name in names]
    heading = recipe.subject.lower()
    has_a_heading = any(
        part and all(re.search(rf"\b{word[:5]}", heading) for word in part) for part in parts
    )
    return math.prod(
        [
            0.85 + 0.35 / (1 + recipe.position / 3),
            1.2 if recipe.is_first else 1,
            0.9 ** (len(recipe.passage.heading) - 1),
            1.3 if has_a_heading else 1,
            max(min(map(len, parts), default=1), 1) ** -0.35,
            0.75 if any(name.startswith("--no-") for name in names) else 1,
            0.4 if "--help" in recipe.names else 1,
        ]
    )


def _shows_its_subject(recipe: Recipe) -> float:
    """How much of what its heading or its page's title says the example holds, from 0 to 1."""
    assert recipe.example
    shown = set(words(recipe.example.text))
    shares = [
        len(said & shown) / min(len(said), 3)
        for title in (recipe.subject, recipe.page.title)
        if (said := set(words(title)))
    ]
    return min(0.6 * max(shares, default=0) + 0.4 * min(shares, default=0), 1)


def _extras(recipe: Recipe) -> int:
    """What an example holds beside its point."""
    if recipe.language not in SHELLS:
        return max(len(recipe.features) - 2, 0)
    flags = sum(name[0] == "-" for name in recipe.names)
    return (
        flags
        - any(" -" in feature for feature in recipe.features)
        + 3 * max(recipe.commands - 1, 0)
    )


def _teaches(recipe: Recipe) -> set[str]:
    return {*recipe.features, recipe.command}


def _program(recipe: Recipe) -> str:
    """The command that an example runs, or the package that it imports."""
    if recipe.language in SHELLS:
        return recipe.command.partition(" ")[0]
    imported = recipe.example and re.search(
        r"(?m)^(?:from (\w+)[\w.]* import|import (\w+))", recipe.example.text
    )
    return (imported[1] or imported[2]) if imported else ""


def _pages_per(pairs: set[tuple[str, str]]) -> Counter[str]:
    return Counter(name for name, _ in sorted(pairs))


def _places(recipe: Recipe) -> tuple[str, str]:
    return f"page {recipe.page.address}", f"section {recipe.page.address} {recipe.subject}"


def _content(recipe: Recipe) -> str:
    if recipe.example:
        return "code " + " ".join(recipe.example.text.split())
    return f"mention {recipe.names}"
