"""Everything that the agents know about a product."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ..skill_files.grounding import Vocabulary
from ..skill_files.identifiers import SHELLS, inline_code
from ..sources.passages import Corpus, Page, Passage, Prose
from ..sources.search import Index, words
from .plan import Plan
from .research.mining import mine
from .research.ranking import Ranking
from .research.recipes import Recipe
from .research.topics import Topic, group, round_off

LEAST_VALUE = 0.17
"""Of a typical good recipe's."""
_COMMON_PROGRAMS = "apt brew cargo conda curl docker git go node npm npx pip pipx uv".split()
_FILE_KINDS = "cfg|conf|config|env|hcl|ini|js|json|lock|mod|py|toml|ts|xml|ya?ml"


class Knowledge:
    def __init__(
        self, title: str, corpus: Corpus, plan: Plan, prefer: str = "", focus: str = ""
    ) -> None:
        self.title, self.corpus, self.plan, self.focus = title, corpus, plan, focus
        self.vocabulary = Vocabulary(corpus)
        self._prefer = prefer
        self._words: dict[str, set[str]] = {}

    @cached_property
    def ranked(self) -> list[tuple[Recipe, float]]:
        recipes = mine(self.vocabulary, self.plan.longest_example)
        return Ranking(recipes, self.vocabulary, self._prefer, self.focus).ranked()

    @cached_property
    def candidates(self) -> list[Topic]:
        """The topics that the code would choose, best first."""
        plan = self.plan
        # More than fits, since some topics will be full and others not.
        chosen, room = [], 1.1 * plan.topics * plan.room
        for recipe, value in self.ranked[: plan.recipes]:
            if value >= LEAST_VALUE * self._typical and room > recipe.size:
                chosen.append((recipe, value))
                room -= recipe.size
        topics = group(chosen, plan.topics, plan.room)
        round_off(topics, self.ranked, plan.room)
        return topics

    def worth_asking_about(self, topics: Sequence[Topic]) -> set[int]:
        """The ids of the best recipes of these topics, as many as a small model has time for."""
        wanted = {id(recipe) for topic in topics for recipe in topic.recipes}
        asked, questions = set(), self.plan.questions
        for recipe, _ in self.ranked:
            if id(recipe) in wanted and questions > 0:
                asked.add(id(recipe))
                questions -= recipe.question_cost
        return asked

    @property
    def _typical(self) -> float:
        return self.ranked[min(len(self.ranked) // 4, 20)][1]

    def left_out(self, topics: list[Topic]) -> list[Recipe]:
        """The best recipes that are in none of the topics, nor teach the same."""
        taught = {
            feature for topic in topics for recipe in topic.recipes for feature in recipe.features
        }
        return [recipe for recipe, _ in self.ranked if not recipe.features <= taught]

    @cached_property
    def introduction(self) -> Passage:
        """Where the docs say what the product is."""
        pages = [page for page in self.corpus.pages if not page.is_notes] or self.corpus.pages
        opening = re.compile(
            r"(?i)(?:^|/)(?:index|readme|introduction|overview|welcome)(?:\.\w+)?$"
        )
        page = min(
            pages, key=lambda page: (not opening.search(page.address), page.address.count("/") > 1)
        )
        return next(
            (passage for passage in page.passages if len(passage.prose) > 60), page.passages[0]
        )

    @cached_property
    def notes(self) -> list[Passage]:
        return [passage for page in self.corpus.pages if page.is_notes for passage in page.passages]

    @cached_property
    def programs(self) -> list[str]:
        """The product's own commands."""
        best = [
            recipe for recipe, _ in self.ranked[:150] if recipe.language in SHELLS and recipe.names
        ]
        counts = Counter(
            recipe.names[0].split()[0] for recipe in best if recipe.names[0][0].islower()
        )
        return [
            name
            for name, count in counts.most_common(4)
            if name.startswith(self.title.lower())
            or (count >= max(3, len(best) // 25) and name not in _COMMON_PROGRAMS)
        ]

    @cached_property
    def signs(self) -> list[str]:
        """Commands and file names that give the product away in a request that does not name it."""
        stem = re.escape(self.title.lower().replace(" ", ""))
        files = Counter(
            span
            for passage in self.corpus.passages
            for span in dict.fromkeys(inline_code(passage.prose))
            if re.fullmatch(rf"\.?{stem}[\w-]*\.(?:{_FILE_KINDS})", span)
        )
        return [*self.programs, *(name for name, count in files.most_common(2) if count > 2)]

    def words_on(self, page: Page) -> set[str]:
        if page.address not in self._words:
            text = " ".join(f"{passage.heading[-1]} {passage.prose}" for passage in page.passages)
            self._words[page.address] = set(words(text))
        return self._words[page.address]

    def is_named_in(self, text: str) -> bool:
        names = "|".join(map(re.escape, [self.title, *self.programs]))
        return bool(re.search(rf"(?i)(?<!\w)(?:{names})(?!\w)", text))

    @cached_property
    def python_setup(self) -> str:
        """The import and the first object, which an example made from a signature can rely on."""
        for code in (code for passage in self.corpus.passages[:40] for code in passage.code):
            if found := re.match(r"((?:from|import) .+)\n+(\w+ = [\w.]+\(.*\))?", code.text):
                return "\n".join(filter(None, found.groups()))
        return ""

    @cached_property
    def is_library(self) -> bool:
        """Whether most of what there is to teach is Python."""
        best = [recipe.language for recipe, _ in self.ranked[:50]]
        return best.count("python") * 2 > len(best)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each passage's place in reading order."""
        return {passage.id: place for place, passage in enumerate(self.corpus.passages)}

    def recipes_for(self, query: str, count: int) -> list[Recipe]:
        return [self.ranked[place][0] for place in self._recipe_index.best(query, count)]

    def passages_for(self, query: str, count: int) -> list[Passage]:
        return [self.corpus.passages[place] for place in self._passage_index.best(query, count)]

    @cached_property
    def _recipe_index(self) -> Index:
        return Index(
            [
                f"{r.subject} {r.lead} {' '.join(r.names)} {r.example.text if r.example else ''}"
                for r, _ in self.ranked
            ]
        )

    @cached_property
    def _passage_index(self) -> Index:
        return Index(
            [f"{' '.join(passage.heading)} {passage.text}" for passage in self.corpus.passages]
        )


def excerpt(passages: list[Passage], room: int) -> str:
    """Passages for a prompt, each under its id. Long ones are cut at a block, so that all fit."""
    share = max(room // max(len(passages), 1), 2500)
    parts = []
    for passage in passages:
        text = passage.text
        if len(text) > share:
            text = text[: max(text.rfind("\n\n", 0, share), share // 2)] + "\n[...]"
        parts.append(
            f'<passage id="{passage.id}" heading="{" > ".join(passage.heading)}">\n{text}\n'
            "</passage>"
        )
        room -= len(text)
        if room < 0:
            break
    return "\n\n".join(parts)


def first_paragraph(passage: Passage) -> str:
    paragraphs = [block.text for block in passage.blocks if isinstance(block, Prose)]
    return next(
        (text for text in paragraphs if len(text) > 40 and "|" not in text), " ".join(paragraphs)
    )[:500]
