"""Finding credentials in text, and keeping them out of what is stored or shown."""

import os
import re
from collections.abc import Iterator

# Each pattern starts with a literal, which lets `re` skip through megabytes quickly.
_PATTERNS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        ("Google API key", r"AIza[\w-]{35}"),
        ("Google access token", r"ya29\.[\w-]{30,}"),
        ("Google client secret", r"GOCSPX-[\w-]{24,}"),
        ("AWS access key", r"A(?:KIA|SIA)[0-9A-Z]{16}\b"),
        ("GitHub token", r"gh[pousr]_[A-Za-z0-9]{30,}"),
        ("GitHub token", r"github_pat_\w{40,}"),
        ("GitLab token", r"glpat-[\w-]{20,}"),
        ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
        ("npm token", r"npm_[A-Za-z0-9]{36}"),
        ("PyPI token", r"pypi-AgE[\w-]{40,}"),
        ("Slack token", r"xox[abprs]-\d[\w-]{15,}"),
        ("API key", r"sk(?<![\w-]sk)(?:-|_live_)(?=[\w-]{0,200}\d)[\w-]{24,}"),
        ("signed token", r"eyJ(?<![\w-]eyJ)[\w-]{15,}\.eyJ[\w-]{15,}\.[\w-]{20,}"),
        (
            "private key",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n){0,40}[\w+/=]{40}"
            r"[\w+/=\s\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
        ),
        (
            "password in an address",
            r"://[\w.%-]{1,80}:(?P<secret>(?=[^@\s]{0,200}\d)[\w.%+=!-]{8,200})@",
        ),
    ]
]
_ASSIGNED = re.compile(
    r"""(?i:key|secret|token|passw(?:or)?d)["']?\s{0,3}[=:]\s{0,3}["']?"""
    r"(?P<secret>(?=[\w+/-]{0,99}\d)(?=[\w+/-]{0,99}[a-z])(?:[A-Za-z0-9+/]{24,}={0,2}))(?![\w.(-])"
)
_MADE_UP = re.compile(r"(?i)example|your|x{4}|0{6}|123456|abcdef|placeholder|password|changeme")
_USER_INFO = re.compile(r"(?<=://)[^/\s]+@")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&][\w-]{0,30}(?:token|key|secret|sig|signature|password|auth|credential))=[^&#\s]*"
)
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")
PLACEHOLDER = "REDACTED"


def find_secrets(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each credential that does not look made up."""
    found = [(kind, match) for kind, pattern in _PATTERNS for match in pattern.finditer(text)]
    # The general pattern has no literal to skip by, so it only runs next to a long value.
    for value in re.finditer(r"""[=:] {0,3}["']?[A-Za-z0-9+/]{24}""", text):
        if match := _ASSIGNED.search(text, max(value.start() - 12, 0), value.end() + 400):
            found.append(("credential", match))
    for kind, match in found:
        start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
        if not _MADE_UP.search(text, start, end):
            yield kind, start, end


def redact(text: str) -> str:
    pieces, position = [], 0
    for _, start, end in sorted(find_secrets(text), key=lambda found: found[1]):
        if start >= position:
            pieces += [text[position:start], PLACEHOLDER]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def without_credentials(address: str) -> str:
    """An address as it may be stored or printed."""
    address = _USER_INFO.sub(lambda user: "git@" if user[0] == "git@" else "", address)
    return _SECRET_PARAMETER.sub(rf"\1={PLACEHOLDER}", address)


def scrub(message: str) -> str:
    """A message from outside, such as a server's error, without any key of the user's."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_VARIABLE.search(name):
            message = message.replace(value, PLACEHOLDER)
    return redact(without_credentials(message))
