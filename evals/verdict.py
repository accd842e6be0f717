"""From two trials to a result and its verdict."""

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime

from ..models.choice import stored_name
from ..skill_files import records
from ..skill_files.records import Answer, CaseResult, Result, TriggerResult, VerdictName
from ..skill_files.suite import Case, Suite
from ..support.secrets import redact
from .arms import Attempt, Trial
from .statistics import cases_to_settle, curved, mean, paired_interval

LEAST_ACCURACY, LEAST_LIFT, SATURATED = 0.5, 0.05, 0.9
MOST_FALSE_TRIGGERS, MOST_ERRORS = 0.25, 0.1
STORED_ANSWER_CHARS = 3000


def decide(
    baseline: Sequence[float],
    with_skill: Sequence[float],
    skill_errors: int = 0,
    false_triggers: float | None = None,
    is_preference: bool = False,
) -> tuple[VerdictName, str]:
    """The verdict on paired scores, and why."""
    differences = [after - before for before, after in zip(baseline, with_skill, strict=True)]
    accuracy, lift = round(mean(with_skill), 9), round(mean(differences), 9)
    cautious = [*differences, *[-1.0] * skill_errors]
    gain = f"{mean(baseline):.0%} to {accuracy:.0%}"
    triggers_wrongly = (false_triggers or 0) > MOST_FALSE_TRIGGERS
    if not differences:
        return "inconclusive", "No task was scored; add cases to the suite."
    if accuracy > LEAST_ACCURACY and lift > LEAST_LIFT and not triggers_wrongly:
        if min(paired_interval(differences)[0], paired_interval(cautious)[0]) > 0:
            return "pass", f"The skill raises accuracy from {gain}."
        needed = cases_to_settle(cautious) or cases_to_settle(differences)
        return (
            "inconclusive",
            f"Accuracy rose from {gain}, which could be chance; about {needed} such cases "
            "would settle it.",
        )
    if round(mean(baseline), 9) >= SATURATED and abs(lift) <= LEAST_LIFT:
        advice = (
            "It holds a team's conventions, so keep it."
            if is_preference
            else "Consider retiring it."
        )
        return "superfluous", f"The model scores {mean(baseline):.0%} without the skill. {advice}"
    if lift <= LEAST_LIFT:
        return "fail", f"Accuracy went from {gain}; a pass needs a lift of over 5 points."
    if accuracy <= LEAST_ACCURACY:
        return "fail", f"Accuracy rose from {gain}; a pass needs over 50%."
    return (
        "fail",
        f"Accuracy rose from {gain}, but the skill loaded on {false_triggers:.0%} of "
        "prompts that are not its own.",
    )


def compare(before: Trial, after: Trial, own_suite: Suite, cited: Collection[str] = ()) -> Result:
    """`cited` holds the addresses behind the skill, to tell which cases it covers."""
    skill, setup, suite = after.arm.skill, after.arm.setup, after.arm.suite
    assert skill
    cases = [case for case in suite.cases if case.name in after.attempts]
    pairs = {case.name: _pairs(before, after, case) for case in cases}
    scored = [case for case in cases if pairs[case.name]]
    sides = [[[pair[side] for pair in pairs[case.name]] for case in scored] for side in (0, 1)]
    baseline, with_skill = (
        [mean([attempt.score for attempt in epochs]) for epochs in side] for side in sides
    )
    differences = [b - a for a, b in zip(baseline, with_skill, strict=True)]
    errors = sum(len(pairs[case.name]) < setup.epochs for case in cases)
    skill_errors = sum(len(after.answered(case.name)) < setup.epochs for case in cases)
    triggers = _triggers(after)
    verdict, explanation = decide(
        baseline,
        with_skill,
        skill_errors,
        triggers and triggers.false_triggers,
        skill.is_preference,
    )
    attempts = [
        attempt
        for trial in (before, after)
        for epochs in trial.attempts.values()
        for attempt in epochs.values()
    ]
    if errors > MOST_ERRORS * len(cases) or (
        triggers and triggers.errors > MOST_ERRORS * triggers.prompts
    ):
        first = min(attempt.error for attempt in attempts if attempt.error)
        verdict, explanation = (
            None,
            f"Too many samples ended in an error for a verdict. One said: {first}",
        )
    unloaded = sum(not any(attempt.loaded for attempt in epochs) for epochs in sides[1])
    if verdict == "fail" and unloaded * 2 > len(scored):
        explanation += (
            f" The skill was not loaded for {unloaded} of {len(scored)} tasks, so look at its "
            "name and description first."
        )
    if skipped := len(suite.cases) - len(cases):
        explanation += (
            f" {skipped} case(s) need a sandbox, which the {setup.harness} harness lacks, and "
            "were not scored."
        )
    oldest = min((attempt.made_at for attempt in attempts if attempt.turns), default=None)
    sourced = [
        (case.source in cited, d)
        for case, d in zip(scored, differences, strict=True)
        if case.source and cited
    ]
    covered = [difference for is_covered, difference in sourced if is_covered]
    return Result(
        skill=skill.name,
        content=skill.hash,
        suite=own_suite.hash,
        model=stored_name(setup.model),
        harness=setup.harness,
        measured_at=datetime.fromtimestamp(int(oldest), UTC) if oldest else records.now(),
        cases=len(cases),
        errors=errors,
        skipped=skipped,
        baseline=_summary(sides[0]),
        with_skill=_summary(sides[1]),
        lift=mean(differences),
        interval=paired_interval(differences),
        verdict=verdict,
        explanation=explanation,
        against=before.arm.label if before.arm.skill else "",
        coverage=len(covered) / len(sourced) if sourced else None,
        covered_lift=mean(covered) if covered else None,
        triggers=triggers,
        details=[
            CaseResult(
                name=case.name,
                prompt=case.prompt,
                right_answer=case.answer,
                baseline=_answer(before, case),
                with_skill=_answer(after, case),
            )
            for case in cases
        ],
    )


def _pairs(before: Trial, after: Trial, case: Case) -> list[tuple[Attempt, Attempt]]:
    """An epoch that failed in one arm is scored in neither."""
    pairs = [
        (before.attempts[case.name][epoch], attempt)
        for epoch, attempt in sorted(after.attempts[case.name].items())
    ]
    return [pair for pair in pairs if not pair[0].error and not pair[1].error]


def _summary(cases: list[list[Attempt]]) -> records.Arm:
    def average(measure: Callable[[Attempt], float]) -> float:
        return mean([mean([measure(attempt) for attempt in epochs]) for epochs in cases])

    return records.Arm(
        accuracy=average(lambda attempt: attempt.score),
        all_met=average(lambda attempt: all(attempt.met)),
        curved=average(lambda attempt: curved(attempt.score)),
        tokens=round(average(lambda attempt: attempt.tokens), 1),
        turns=round(average(lambda attempt: attempt.turns), 2),
        seconds=round(average(lambda attempt: attempt.seconds), 2),
    )


def _answer(trial: Trial, case: Case) -> Answer:
    """The arm's worst answer over the epochs."""
    attempts = trial.answered(case.name)
    if not attempts:
        return Answer(error=next(iter(trial.attempts[case.name].values())).error)
    worst = min(attempts, key=lambda attempt: attempt.score)
    failed = [
        str(expectation)
        for expectation, met in zip(case.expectations, worst.met, strict=True)
        if not met
    ]
    return Answer(
        text=redact(worst.text)[:STORED_ANSWER_CHARS], score=trial.score(case), failed=failed
    )


def _triggers(trial: Trial) -> TriggerResult | None:
    rates = {
        t: trial.loading_rate(t.id) for t in trial.arm.suite.triggers if t.id in trial.attempts
    }
    if not rates:
        return None
    recall, false_triggers = trial.trigger_rates(trial.arm.suite)
    wrong = [
        t.prompt
        for t, rate in rates.items()
        if rate is not None and rate != float(t.should_trigger)
    ]
    errors = sum(rate is None for rate in rates.values())
    return TriggerResult(
        recall=recall, false_triggers=false_triggers, prompts=len(rates), errors=errors, wrong=wrong
    )
