"""The errors that users see: one line with the cause and the fix, and an exit status."""


class SkillforgeError(Exception):
    exit_status = 3

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return " ".join(f"{self.cause} {self.fix}".split())


class Refused(SkillforgeError):
    """A check said no."""

    exit_status = 1


class BadInput(SkillforgeError):
    """A flag, a name or a file is wrong."""

    exit_status = 2


class Unavailable(SkillforgeError):
    """The environment failed: a model, a source or a program."""


class BudgetSpent(Unavailable):
    """The run reached --max-cost or --max-tokens."""
