import re
from pathlib import Path

import acme
import pytest
import skills_ref
import yaml

NEW = ("new", "--name", "acme", "--docs", "docs")


def test_a_small_model_is_asked_small_questions(cli, model, docs, monkeypatch):
    monkeypatch.setenv("SKILLFORGE_MODEL_SIZE", "small")
    result = cli(*NEW, "--json").result
    assert (result["baseline"]["accuracy"], result["verdict"]) == (0, "pass")
    assert not any(asked.tools for asked in model.requests)
    cases = yaml.safe_load(Path("outputs/acme/EVAL.yaml").read_text())["cases"]
    assert cases and not any("demo" in case["prompt"] + case["answer"] for case in cases)


@pytest.fixture
def by_a_small_model(cli, model, monkeypatch):
    """The text of the skill that a small model writes from the docs."""
    monkeypatch.setenv("SKILLFORGE_MODEL_SIZE", "small")

    def build():
        cli(*NEW)
        return "\n".join(path.read_text() for path in Path("outputs/acme").rglob("*.md"))

    return build


def test_what_prose_only_mentions_gets_a_whole_example(by_a_small_model, docs):
    with (docs / "widgets.md").open("a") as page:
        page.write(
            "\n## Stacking\n\n```console\n$ acme widget stack demo\n```\n\n"
            "To keep the labels facing outward, use the `--outward` flag.\n"
        )
    assert "Keep the labels facing outward\n\n```bash\nacme widget stack --outward demo\n" in (
        by_a_small_model()
    )


def test_a_reference_keeps_to_one_interface(by_a_small_model, docs):
    for noun in acme.NOUNS:
        with (docs / f"{noun}s.md").open("a") as page:
            for verb in acme.ACTIONS:
                page.write(
                    f"\n## {verb.capitalize()}ing from Python\n\n"
                    f"To {verb} a {noun} from a program, call `{verb}_{noun}`:\n\n"
                    f"```python\nimport acme\n\nacme.{verb}_{noun}('demo')\n```\n"
                )
    by_a_small_model()
    files = [path.read_text() for path in Path("outputs/acme/references").iterdir()]
    python = [text for text in files if "```python" in text]
    assert python and all(
        text.startswith("# Python: ") and "```bash" not in text for text in python
    )
    description = skills_ref.read_properties(Path("outputs/acme")).description
    assert "widgets" in description


@pytest.mark.parametrize(
    ("section", "misleading"),
    [
        (
            "## Stacking\n\n```bash\nacme widget stack --tall demo\n"
            "acme widget stack --wide demo\n```\n\n"
            "## Commands\n\nUse `acme widget stack` to pile up some widgets.",
            "acme widget stack\n",
        ),
        (
            "## Secrets\n\nThe following command is insecure:\n\n"
            "```bash\nacme widget unlock demo --anyone\n```",
            "--anyone",
        ),
        (
            "## Create a spare widget\n\nYou can view the result with this command:\n\n"
            "```bash\nacme widget show demo\n```",
            "Create a spare widget",
        ),
        (
            "## Fitting\n\nTo fit a newer spring to a widget, run:\n\n"
            "```bash\nacme widget fit spring>=2\n```",
            "fit spring>=2",
        ),
        (
            "## Stacking\n\nBy default, `acme widget paint` covers every visible surface twice.\n\n"
            "To stack a widget on others, run:\n\n```bash\nacme widget stack demo\n```",
            "every visible surface",
        ),
        (
            "## Drying\n\nA widget dries with hot air by default. This one does not:\n\n"
            "```bash\nacme widget dry demo --hot_air=false\n```",
            "Dry a widget with hot air",
        ),
    ],
    ids=[
        "no operands",
        "a bad example",
        "an aside",
        "a redirection",
        "another command",
        "an inverted switch",
    ],
)
def test_an_entry_that_would_mislead_is_not_written(
    by_a_small_model, model, docs, section, misleading
):
    model.brain.name_task = lambda asked: "Dry a widget with hot air"
    with (docs / "widgets.md").open("a") as page:
        page.write(f"\n{section}\n")
    text = by_a_small_model()
    assert acme.command("widget", "polish") in text and misleading not in text


@pytest.mark.parametrize(
    ("language", "lead", "example", "wrong"),
    [
        (
            "sql",
            "To create a stacked table of {noun}s, use `CREATE TABLE`:",
            "CREATE TABLE {noun}s (size INT) STACK BY size;",
            "CREATE TABLE {noun}s (size INT);",
        ),
        (
            "python",
            "To give a {noun} a sheen, pass `{noun}_sheen`:",
            "import acme\nacme.buff({noun}_sheen=2)",
            "made_up({noun}_sheen=2)",
        ),
    ],
)
def test_a_case_fails_an_answer_that_misses_the_point(
    by_a_small_model, language, lead, example, wrong
):
    Path("docs").mkdir()
    for noun in acme.NOUNS:
        page = f"# {noun}s\n\n{lead}\n\n```{language}\n{example}\n```\n"
        Path(f"docs/{noun}s.md").write_text(page.format(noun=noun))
    by_a_small_model()
    cases = yaml.safe_load(Path("outputs/acme/EVAL.yaml").read_text())["cases"]
    answer = "\n".join(wrong.format(noun=noun) for noun in acme.NOUNS)
    assert cases
    for case in cases:
        assert not all(re.search(check["matches"], answer) for check in case["expectations"])


def test_a_near_miss_may_hold_the_products_name(by_a_small_model, model, docs):
    model.brain.name_lookalikes = lambda asked: "Acme Anvils, Skin cream"
    model.brain.name_product = lambda asked: "A fast tool for workshop parts"
    assert "Acme, a tool for workshop parts" in by_a_small_model()
    triggers = yaml.safe_load(Path("outputs/acme/EVAL.yaml").read_text())["triggers"]
    misses = " ".join(trigger["prompt"] for trigger in triggers if not trigger["should_trigger"])
    assert "Acme Anvils" in misses and "Globex" in misses and "Skin cream" not in misses


def test_an_example_gets_the_docs_sentences_about_it_and_no_others(by_a_small_model, docs):
    with (docs / "widgets.md").open("a") as page:
        page.write(
            "\n## Sealing\n\nTo seal a widget tightly, use `--tight`:\n\n"
            "```bash\nacme widget seal demo --tight\n```\n\n"
            "A tight seal keeps out seawater and desert dust.\n\n"
            "To seal a widget so that it can breathe, use `--loose`:\n\n"
            "```bash\nacme widget seal demo --loose\n```\n"
        )
    sections = re.split(r"(?m)^#+ ", by_a_small_model())
    (about_seawater,) = [text for text in sections if "seawater" in text]
    assert "demo --tight" in about_seawater


def test_a_reference_keeps_to_its_subject_and_opens_with_its_basic_form(by_a_small_model):
    Path("docs").mkdir()
    subjects = [a + b + "x" for a in ("bol", "cam", "dur", "fen", "gir") for b in "aeiou"]
    for noun in subjects:
        sections = [
            f"## {noun}{trait}\n\nTo make a {noun} more {noun}{trait}, pass `{noun}_{trait}`:\n\n"
            f"```python\nacme.{noun}({noun}_{trait}=2)\n```\n"
            for trait in ("ish", "ful", "ous", "ant")
        ]
        basic = f"To make a plain {noun}, call `{noun}`:\n\n```python\nacme.{noun}()\n```\n"
        Path(f"docs/{noun}.md").write_text("\n".join([f"# {noun}\n", basic, *sections]))
    text = by_a_small_model()
    files = [path.read_text() for path in Path("outputs/acme/references").iterdir()]
    taught = [set(re.findall(r"acme\.(\w+)\(", file)) for file in files]
    assert len(files) > 15 and all(len(nouns) == 1 for nouns in taught)
    assert all(f"acme.{noun}()" in text for (noun,) in taught)


def test_a_long_python_example_is_shortened_and_not_lost(by_a_small_model, docs):
    function = '@acme.hook("{0}")\ndef on_{0}(part):\n    """{1}"""\n    return part\n'
    example = "\n".join(function.format(verb, "Says much. " * 20) for verb in acme.ACTIONS)
    (docs / "hooks.md").write_text(
        f"# Hooks\n\nTo react to a part's events, use `hook`:\n\n```python\n{example}```\n"
    )
    assert '@acme.hook("polish")\ndef on_polish(part):\n    return part' in by_a_small_model()
