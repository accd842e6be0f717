"""What a provider's error means: retry it, give up on this call, or stop the run."""

import random
import re
from dataclasses import dataclass

from tenacity import RetryError

from ..support.errors import Unavailable
from ..support.secrets import scrub

_WRONG_KEY = re.compile(r"(?i)api[ _-]?key|credential|unauthenticated|unauthorized")


class ModelFault(Unavailable):
    """One call got no usable reply. It is an error, never a wrong answer."""


class UnusableReply(ModelFault):
    """The model answered, but with a refusal, a truncated reply or a malformed one."""


@dataclass(frozen=True)
class Fault:
    said: str
    status: int | None = None
    retry_after: float = 0
    is_timeout: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        if isinstance(error, RetryError):
            error = error.last_attempt.exception() or error
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        headers = getattr(getattr(error, "response", None), "headers", None) or {}
        wait = str(headers.get("retry-after", ""))
        text = (
            getattr(error, "provider_message", None)
            or getattr(error, "message", None)
            or str(error)
        )
        return cls(
            said=" ".join(scrub(str(text) or type(error).__name__).split())[:200].rstrip("."),
            status=status if isinstance(status, int) else None,
            retry_after=float(wait) if wait.isdigit() else 0,
            is_timeout="Timeout" in type(error).__name__,
        )

    @property
    def is_transient(self) -> bool:
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500

    @property
    def is_overload(self) -> bool:
        return self.status == 429 or self.is_timeout

    def pause(self, attempt: int) -> float:
        # A quota renews by the minute; a server's hiccup passes at once.
        longest = 30 if self.status == 429 else 2
        return min(self.retry_after, 60) or min(0.1 * 2**attempt, longest) * random.uniform(0.7, 1)

    def fatal(self, model: str) -> Unavailable | None:
        if self.status in (401, 403) or (self.status == 400 and _WRONG_KEY.search(self.said)):
            variable = "GEMINI_API_KEY" if model.startswith("google/") else "the provider's API key"
            return Unavailable(
                f"{model} refused the key (HTTP {self.status}).", f"Check {variable}."
            )
        if self.status == 404:
            return Unavailable(
                f"{model} was not found: {self.said}.", "Check the name given to --model."
            )
        return None

    def outage(self, model: str) -> Unavailable:
        return Unavailable(
            f"Cannot reach {model}: {self.said}.",
            "Check its address and the network, or choose another with --model.",
        )
