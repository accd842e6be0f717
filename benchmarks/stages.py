"""Where the tokens and the time of `new` go, with the configured real model.

Usage: stages.py DOCS_FOLDER OUT_FOLDER [EFFORT]. The skill is named after the folder and stays in
OUT_FOLDER. A reply from the cache counts with the tokens and the seconds that it first took.
"""

import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import skillforge
from harness import data_folder, recorded_replies, show
from skillforge.support import progress


class Notes:
    def note(self, text: str) -> None:
        print(text, file=sys.stderr)

    def step(self, stage: str, done: int, total: int) -> None: ...

    def spent(self, tokens: int, cost: float | None) -> None: ...


def main(docs: Path, out: Path, effort: str = "medium") -> None:
    settings = skillforge.Settings.load(effort=effort)
    shutil.rmtree(out / docs.name, ignore_errors=True)
    started = time.perf_counter()
    with progress.listening(Notes()), recorded_replies() as replies:
        outcome = skillforge.new(name=docs.name, docs=[docs], out=out, settings=settings)
    show("This run", f"{(time.perf_counter() - started) / 60:.1f} minutes, {outcome.spent}")
    show("Verdict", f"{outcome.result.verdict}. {outcome.result.explanation}")
    stages: dict[str, Counter[str]] = defaultdict(Counter)
    for name, reply in replies.values():
        usage = reply.output.usage
        assert usage
        for stage in (name, "all"):
            stages[stage].update(
                calls=1,
                read=usage.input_tokens,
                reused=usage.input_tokens_cache_read or 0,
                written=usage.output_tokens,
                seconds=reply.seconds,
            )
    for name, sums in sorted(stages.items(), key=lambda item: -item[1]["seconds"]):
        show(name, ", ".join(f"{amount:,.0f} {what}" for what, amount in sums.items()))
    with tempfile.TemporaryDirectory() as again:
        spent = skillforge.new(name=docs.name, docs=[docs], out=again, settings=settings).spent
    show("An unchanged rerun", str(spent), "no call", not spent.calls)


if __name__ == "__main__":
    main(data_folder(), Path(sys.argv[2]), *sys.argv[3:])
