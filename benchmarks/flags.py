"""How often the critic corrects a wrong flag, and how often it spoils a real, undocumented one.

It asks the configured real model, and leaves out the ablation that follows in `improve`.
"""

import asyncio
from pathlib import Path

from harness import data_folder, show
from skillforge.agents.crew import Crew
from skillforge.agents.critic.corrections import corrections
from skillforge.agents.critic.edits import applied
from skillforge.agents.knowledge import Knowledge
from skillforge.agents.plan import plan_for
from skillforge.agents.workflow import run_step
from skillforge.models.gateway import Gateway
from skillforge.skill_files.skill import Skill
from skillforge.sources.read import Reader
from skillforge.support.settings import Settings

WRONG = {
    "uv": {
        "--lib`": "--library`",
        "--inexact": "--keep-extra",
        "--no-sync": "--skip-sync",
        "--env-file": "--dotenv",
        "--torch-backend": "--pytorch-backend",
        "--no-install-project": "--skip-project",
    },
    "bigquery": {
        "--skip_leading_rows": "--skip_header_rows",
        "--maximum_bytes_billed": "--max_bytes_billed",
        "--autodetect": "--infer_schema",
        "--clustering_fields": "--cluster_by",
    },
}
UNDOCUMENTED = {
    "uv": [
        "Hide the progress bars with `uv sync --no-progress`.",
        "See how large each package is with `uv tree --show-sizes`.",
        "Skip the README with `uv init --no-readme`.",
        "Find what needs a package with `uv tree --invert`.",
        "Leave out hashes with `uv export --no-hashes`.",
        "Write no header comment with `uv pip compile --no-header`.",
    ],
    "bigquery": [],
}


async def corrected(data: Path, product: str, skill: Skill) -> str:
    settings = Settings.load()
    async with Gateway(settings) as gateway:
        corpus = Reader(settings).read([str(data / "docs" / product)])
        knowledge = Knowledge(product, corpus, plan_for(gateway))
        edit, _ = await run_step(
            "correct",
            lambda context: corrections(Crew(context, gateway, "critic"), knowledge, skill),
        )
    show(product, edit.summary if edit else "nothing replaced")
    result = applied(skill, [edit] if edit else [])
    return "\n".join(result.text(name) for name in result.markdown_files)


def main(data: Path) -> None:
    restored = miscorrected = spoiled = 0
    for product, swaps in WRONG.items():
        original = Skill.load(data / "rivals" / product)
        texts = {name: original.text(name) for name in original.markdown_files}
        for right, wrong in swaps.items():
            texts = {name: text.replace(right, wrong) for name, text in texts.items()}
        texts[original.main] += "\n## Output\n\n" + "\n\n".join(UNDOCUMENTED[product]) + "\n"
        after = asyncio.run(corrected(data, product, original.with_texts(texts)))
        restored += sum(right in after for right in swaps)
        miscorrected += sum(right not in after and swaps[right] not in after for right in swaps)
        spoiled += sum(line not in after for line in UNDOCUMENTED[product])
    wrong, real = (sum(map(len, table.values())) for table in (WRONG, UNDOCUMENTED))
    show("Wrong flags restored", f"{restored} of {wrong}; {miscorrected} given another wrong one")
    show("Real flags spoiled", f"{spoiled} of {real}", "none", not spoiled)


if __name__ == "__main__":
    main(data_folder())
