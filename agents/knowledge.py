"""Everything that the agents know about a product."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ..skill_files.grounding import Vocabulary
from ..skill_files.identifiers import FLAG, SHELLS
from ..sources.passages import Corpus, Passage, Prose
from ..sources.retirement import sentences
from ..sources.search import Index
from .plan import Plan
from .research.mining import mine
from .research.ranking import Ranking
from .research.recipes import Recipe
from .research.topics import Topic, group

CORE_TITLE = "Common tasks"
CORE_ENTRY_CHARS = 160
CORE_DEPTH = 60
"""SKILL.md takes brief recipes only while few better ones have been passed over."""


class Knowledge:
    def __init__(
        self, title: str, corpus: Corpus, plan: Plan, prefer: str = "", focus: str = ""
    ) -> None:
        self.title, self.corpus, self.plan, self.focus = title, corpus, plan, focus
        self.vocabulary = Vocabulary(corpus)
        self._prefer = prefer

    @cached_property
    def ranked(self) -> list[tuple[Recipe, float]]:
        recipes = mine(self.vocabulary, self.plan.longest_example)
        return Ranking(recipes, self.vocabulary, self._prefer, self.focus).ranked()

    @cached_property
    def _chosen(self) -> list[tuple[Recipe, float]]:
        plan = self.plan
        chosen, room = [], plan.main_room + plan.topics * (plan.room + plan.main_room // 2)
        questions = plan.questions or 2 * plan.recipes
        for recipe, value in self.ranked[: plan.recipes]:
            # Past the questions, an entry is made of the docs' own words.
            can_be_written = questions > 0 or bool(recipe.goal) or bool(recipe.lead)
            if can_be_written and value >= 0.25 * self._typical and room > recipe.size:
                chosen.append((recipe, value))
                room -= recipe.size
                questions -= recipe.question_cost
        return chosen

    @cached_property
    def candidates(self) -> list[Topic]:
        """The topics that the code would choose, best first. The first is for SKILL.md itself."""
        core, rest = Topic([], title=CORE_TITLE, is_essential=True), []
        for recipe, value in self._chosen:
            is_brief = recipe.language and recipe.commands < 2 and recipe.size <= CORE_ENTRY_CHARS
            if (
                is_brief
                and len(rest) < CORE_DEPTH
                and core.size + recipe.size <= self.plan.main_room
            ):
                core.recipes.append(recipe)
            else:
                rest.append((recipe, value))
        return [core] * bool(core.recipes) + group(rest, self.plan.topics, self._room_beside(core))

    @cached_property
    def reference_topics(self) -> list[Topic]:
        """The same recipes for a skill whose SKILL.md is written already."""
        return group(self._chosen, self.plan.topics, self.plan.room + self.plan.main_room // 3)

    def _room_beside(self, core: Topic) -> int:
        """What SKILL.md does not use of its room, a reference may."""
        return self.plan.room + (self.plan.main_room - core.size) * bool(self.plan.questions)

    @property
    def reference_room(self) -> int:
        core = [topic for topic in self.candidates if topic.title == CORE_TITLE]
        return self._room_beside(core[0] if core else Topic([]))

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
            if count >= max(3, len(best) // 25) or name.startswith(self.title.lower())
        ]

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
    def flag_quotes(self) -> tuple[list[tuple[str, str, Passage]], Index]:
        """Each use of a current flag, with the sentence or command that holds it; and
        their index.
        """
        quotes = []
        for passage in self.corpus.passages:
            commands = [
                line for code in passage.code for line in code.text.replace("\\\n", " ").split("\n")
            ]
            for quote in [*sentences(passage.prose), *commands] if "--" in passage.text else []:
                flags = [
                    flag
                    for flag in dict.fromkeys(FLAG.findall(quote))
                    if self.vocabulary.standing(flag) == "current"
                ]
                quotes += [(flag, " ".join(quote.split())[:180], passage) for flag in flags]
        return quotes, Index(
            [f"{passage.heading[-1]} {flag} {quote}" for flag, quote, passage in quotes]
        )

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
