"""Docs, skills and suites of a made-up product."""

import yaml

NOUNS = ["widget", "gadget", "sprocket", "bobbin", "ratchet", "spindle"]
ACTIONS = {
    "polish": ("--gloss", "a shiny finish"),
    "paint": ("--matte", "a dull coat"),
    "ship": ("--express", "overnight delivery"),
    "weigh": ("--metric", "kilogram units"),
    "label": ("--barcode", "a scannable tag"),
}


def goal(noun, verb):
    return f"{verb} a {noun} with {ACTIONS[verb][1]}"


def command(noun, verb, value="demo"):
    return f"acme {noun} {verb} {value} {ACTIONS[verb][0]}"


def page(noun):
    sections = [
        f"## {verb.capitalize()}ing\n\n`acme {noun} {verb}` does this. "
        f"To {goal(noun, verb)}, use the `{flag}` flag:\n\n"
        f"```console\n$ {command(noun, verb)}\n```\n"
        for verb, (flag, _) in ACTIONS.items()
    ]
    return f"# {noun.capitalize()}s\n\nA {noun} is managed with `acme {noun}`.\n\n" + "\n".join(
        sections
    )


def write_docs(folder, nouns=NOUNS):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "index.md").write_text(
        "# Acme\n\nAcme is a command-line tool that manages the small parts of a workshop.\n"
    )
    for noun in nouns:
        (folder / f"{noun}s.md").write_text(page(noun))
    return folder


def entry(noun, verb):
    return f"## {goal(noun, verb).capitalize()}\n\n```bash\n{command(noun, verb)}\n```\n"


DESCRIPTION = "Manages workshop parts with the acme command. Use when the user mentions acme."


def write_skill(folder, nouns=NOUNS[:2], description=DESCRIPTION, extra=""):
    folder.mkdir(parents=True, exist_ok=True)
    body = "\n".join(entry(noun, verb) for noun in nouns for verb in ACTIONS)
    (folder / "SKILL.md").write_text(
        f"---\nname: {folder.name}\ndescription: {description}\n---\n\n# Acme\n\n{body}{extra}"
    )
    return folder


def case(noun, verb, value="orchid", **more):
    return {
        "name": f"{noun}_{verb}_{value}",
        "prompt": f"With acme, {goal(noun, verb)}. It is called {value}.",
        "expectations": [{"matches": f"acme {noun} {verb} .*{ACTIONS[verb][0]}"}],
        "answer": f"```bash\n{command(noun, verb, value)}\n```",
        **more,
    }


def triggers(splits=(None,)):
    return [
        {
            "prompt": prompt.format(noun),
            "should_trigger": wanted,
            **({"split": split} if split else {}),
        }
        for split, noun in zip(splits, NOUNS, strict=False)
        for prompt, wanted in [
            ("My acme {} is stuck.", True),
            ("Order a {} from the hardware shop.", False),
        ]
    ]


def write_suite(folder, nouns=NOUNS[:2], cases=None, **more):
    cases = [case(noun, verb) for noun in nouns for verb in ACTIONS] if cases is None else cases
    (folder / "EVAL.yaml").write_text(
        yaml.safe_dump({"suite_name": "acme", "cases": cases, **more}, sort_keys=False)
    )
    return folder / "EVAL.yaml"


def write_split_suite(folder, nouns=NOUNS[:2], tests=("orchid",)):
    """Each task once per split, with a value of its own, so that no case has to be added."""
    values = [("dahlia", "dev"), ("violet", "validation"), *((value, "test") for value in tests)]
    cases = [
        case(noun, verb, value, split=split)
        for value, split in values
        for noun in nouns
        for verb in ACTIONS
    ]
    return write_suite(folder, cases=cases, triggers=triggers(["dev", "validation", "test"]))
