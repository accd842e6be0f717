"""How much work a run does, by effort and by the size of its models."""

from dataclasses import dataclass, replace

from ..models.gateway import Gateway
from ..models.spend import Spent
from ..skill_files.suite import Split


@dataclass(frozen=True)
class Plan:
    topics: int
    recipes: int
    questions: int
    """How many recipes a small writer may be asked about; each costs seconds."""
    room: int
    """The characters of one reference."""
    main_tokens: int
    """Of the tasks in SKILL.md."""
    answer_tokens: int
    """Of SKILL.md and a usual reference together."""
    longest_example: int
    cases: dict[Split, int]
    triggers: int
    rounds: int
    edits: int
    """Repairs tried per round."""
    repeats_tasks: bool = False
    """Whether SKILL.md's tasks stay in the references too: a small solver answers from those."""


def _cases(dev: int, validation: int, test: int) -> dict[Split, int]:
    return {"dev": dev, "validation": validation, "test": test}


_SMALL = {
    "low": Plan(6, 90, 36, 2400, 130, 950, 450, _cases(3, 2, 6), 6, 1, 1, True),
    "medium": Plan(20, 260, 120, 4200, 130, 1400, 600, _cases(7, 5, 12), 12, 1, 2, True),
    "high": Plan(20, 300, 400, 4200, 130, 1400, 600, _cases(20, 14, 40), 30, 3, 4, True),
}
_LARGE = {
    "low": Plan(8, 150, 0, 5000, 800, 2800, 1500, _cases(12, 8, 30), 18, 1, 4),
    "medium": Plan(16, 400, 0, 6000, 1300, 3800, 1500, _cases(30, 24, 70), 42, 3, 6),
    "high": Plan(20, 700, 0, 8000, 1600, 4800, 2500, _cases(50, 40, 120), 60, 5, 10),
}


def plan_for(gateway: Gateway) -> Plan:
    """The writer's size sets what can be written; a small solver needs short files, few cases."""
    effort, roles = gateway.settings.effort, gateway.roles
    if gateway.is_small(roles.writer):
        return _SMALL[effort]
    plan, small = _LARGE[effort], _SMALL[effort]
    if gateway.is_small(roles.solver):
        return replace(
            plan,
            room=small.room,
            main_tokens=small.main_tokens,
            repeats_tasks=True,
            answer_tokens=small.answer_tokens,
            cases=small.cases,
            triggers=small.triggers,
            rounds=small.rounds,
        )
    return plan


def estimate(gateway: Gateway, plan: Plan, writes_skill: bool) -> Spent:
    """Rough: it assumes that every round is used and nothing is cached."""
    roles = gateway.roles
    cases = sum(plan.cases.values())
    tuning = cases - plan.cases["test"]
    answers = 2 * cases + plan.rounds * tuning * 3 // 2
    if gateway.is_small(roles.writer):
        calls = writes_skill * (plan.questions + plan.topics) + cases * 3 // 2 + plan.triggers
        total = Spent.on(roles.writer, calls * 450, calls * 25, calls=calls)
    else:
        calls = 2 + plan.topics * (1 + writes_skill)
        total = Spent.on(roles.writer, calls * 9000, calls * 3000, calls=calls)
    turns = answers * 2 + plan.triggers * (1 + plan.rounds)
    written = 25 if gateway.is_small(roles.solver) else 400
    total += Spent.on(roles.solver, turns * (500 + plan.room // 6), turns * written, calls=turns)
    if not gateway.is_small(roles.writer):
        total += Spent.on(roles.grader, answers * 600, answers * 200, calls=answers)
    return total + Spent.on(
        roles.critic, plan.rounds * plan.room * 2, plan.rounds * written * 8, calls=plan.rounds * 3
    )
