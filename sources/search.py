"""Finding texts by their words."""

import re
from collections.abc import Sequence

import Stemmer

_STEMMER = Stemmer.Stemmer("english")
_STOP_WORDS = frozenset(
    (
        "a an and are as at be by can do does for from how i if in into is it its me my of on "
        "or that the their this to use used using want what when which will with you your"
    ).split()
)


def spaced(text: str) -> str:
    """In lower case, with `camelCase` as two words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()


def words(text: str) -> list[str]:
    """The stems of a text's meaningful words; `camelCase` and `snake_case` count as two."""
    return _STEMMER.stemWords(
        [word for word in re.findall(r"[^\W_]{2,}", spaced(text)) if word not in _STOP_WORDS]
    )


def overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


class Index:
    """BM25 over some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s  # brings numpy, which lint and stale should not wait for

        self._count = len(texts)
        self._bm25 = bm25s.BM25()
        if texts:
            self._bm25.index([words(text) or [""] for text in texts], show_progress=False)

    def best(self, query: str, count: int) -> list[int]:
        """The positions of the texts that match best; none that share no word."""
        terms = words(query)
        if not terms or not self._count:
            return []
        scores = self._bm25.get_scores(terms)
        return [int(place) for place in (-scores).argsort(stable=True)[:count] if scores[place] > 0]
