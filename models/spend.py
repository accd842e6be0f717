"""What a run has spent, and its limits."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..support import progress
from ..support.errors import BudgetSpent
from ..support.settings import Settings
from .choice import is_embedded


def price(model: str, read: int, written: int, cached: int = 0) -> float | None:
    """In dollars, or None if the price is unknown. `read` includes `cached`."""
    if is_embedded(model):
        return 0.0
    import genai_prices  # slow to import

    provider, *_, name = model.split("/")
    usage = genai_prices.Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached)
    try:
        return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price)
    except LookupError:
        return None


def dollars(cost: float | None) -> str:
    return "an unknown price" if cost is None else f"${cost:.2f}"


@dataclass(frozen=True)
class Spent:
    calls: int = 0
    tokens: int = 0
    known_cost: float = 0.0
    has_unknown_price: bool = False

    @property
    def cost(self) -> float | None:
        return None if self.has_unknown_price else self.known_cost

    @classmethod
    def on(cls, model: str, read: int, written: int, cached: int = 0, calls: int = 1) -> "Spent":
        cost = price(model, read, written, cached)
        return cls(calls, read + written, cost or 0.0, cost is None)

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.known_cost + other.known_cost,
            self.has_unknown_price or other.has_unknown_price,
        )

    def __str__(self) -> str:
        return f"{self.calls:,} calls, {self.tokens:,} tokens, {dollars(self.cost)}"

    def as_json(self) -> dict[str, float | None]:
        return {"calls": self.calls, "tokens": self.tokens, "cost": self.cost}


class Budget:
    """Calls in flight hold their worst case, so a limit is passed by one reply at most."""

    def __init__(self, settings: Settings) -> None:
        self.spent = Spent()
        self._settings = settings
        self._held: list[Spent] = []
        self._released = asyncio.Condition()

    def add(self, amount: Spent) -> None:
        self.spent += amount
        progress.spent(self.spent.tokens, self.spent.cost)

    def _passed_limit(self, *amounts: Spent) -> str:
        total = sum(amounts, self.spent)
        if total.tokens > self._settings.max_tokens:
            return f"--max-tokens {self._settings.max_tokens}"
        return (
            f"--max-cost {self._settings.max_cost:g}"
            if total.known_cost > self._settings.max_cost
            else ""
        )

    @asynccontextmanager
    async def hold(self, model: str, read: int, most_written: int) -> AsyncIterator[None]:
        worst = Spent.on(model, read, most_written)
        async with self._released:
            await self._released.wait_for(
                lambda: not self._held or not self._passed_limit(worst, *self._held)
            )
            if not self._held and (limit := self._passed_limit(Spent.on(model, read, 0))):
                raise BudgetSpent(
                    f"The budget is spent ({limit}).",
                    "Run the same command again, or raise the limit; finished calls are kept.",
                )
            self._held.append(worst)
        try:
            yield
        finally:
            self._held.remove(worst)
            async with self._released:
                self._released.notify_all()
