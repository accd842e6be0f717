from pathlib import Path

import acme
import pytest
import skills_ref
from hypothesis import given
from hypothesis import strategies as st
from skillforge.skill_files.skill import Skill
from skillforge.skill_files.suite import Case, Expectation, Suite, Trigger
from skillforge.skill_files.suite_files import amended, parse_suite, render_suite

GOOD = "---\nname: tool\ndescription: Does the work. Use when asked.\n---\n# Tool\n"


def write(text, name="tool/SKILL.md"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


def findings(ran):
    return [
        (f["rule"], f["severity"], f["file"], f["line"])
        for skill in ran.json["skills"]
        for f in skill["findings"]
    ]


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        (GOOD.replace("name: tool", "name: Tool"), "name", 2),
        (GOOD.replace("name: tool", "name: other"), "folder-name", 2),
        (GOOD.replace("Does the work. Use when asked.", "x" * 1025), "description", 3),
        (GOOD.replace("description: Does the work. Use when asked.\n", ""), "description", 1),
        (GOOD.replace("Use when asked", "Use when: asked"), "yaml", 3),
        ("# Tool\n", "frontmatter", 1),
    ],
)
def test_errors_agree_with_the_reference_validator(cli, text, rule, line):
    write(text)
    assert findings(cli("lint", "tool", "--json", status=1)) == [(rule, "error", "SKILL.md", line)]
    assert skills_ref.validate(Path("tool"))


def test_links_and_secrets(cli):
    token = "ghp_" + "k3Jd7Qw2Lm5Np8Rt1Vx4Zb6Cf0Hg3KsT9aBc"
    write(
        GOOD
        + (
            "[a](references/a%20b.md#top) [mail](mailto:x@example.com)\n```\n[not a "
            "link](nowhere.md)\n```\n[cases](EVAL.yaml)\n"
        )
    )
    write("[self](a b.md)\n[x](/docs /wrapped)\n![x](gone.png)\n", "tool/references/a b.md")
    write(f"TOKEN={token}\nOTHER=ghp_{'x' * 36}\n", "tool/scripts/run.sh")
    acme.write_suite(Path("tool"))
    ran = cli("lint", "tool", "--json", status=1)
    assert findings(ran) == [
        ("broken-link", "error", "SKILL.md", 10),
        ("broken-link", "error", "references/a b.md", 2),
        ("broken-link", "error", "references/a b.md", 3),
        ("secret", "error", "scripts/run.sh", 1),
    ]
    assert token not in ran.out


def test_warnings_alone_exit_zero(cli, docs):
    write(
        "---\nname: tool\ndescription: Helps with tools\nargument-hint: x\n---\nTODO: "
        "write\n`acme widget polish --turbo`\n" + "x\n" * 500
    )
    write("Nobody links this.", "tool/reference/lost.md")
    acme.write_suite(
        Path("tool"),
        cases=[acme.case("widget", "ship") | {"prompt": "Run acme widget ship orchid --express"}],
    )
    for name in ("twin-a", "twin-b"):
        acme.write_skill(Path(name))
    rules = {rule for rule, *_ in findings(cli("lint", ".", "--docs", docs, "--json"))}
    assert rules == {
        "description-when",
        "vendor-key",
        "placeholder",
        "ungrounded",
        "length",
        "unlinked-reference",
        "leaked-answer",
        "description-collision",
    }


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("\ufeff" + GOOD.replace("\n", "\r\n"), "tool/SKILL.md"),
        (GOOD, "tool/skill.md"),
        (GOOD.replace("the work.", "this --- and that."), "tool/SKILL.md"),
        (GOOD.replace("Does the work. Use when asked.", "データを処理します。"), "tool/SKILL.md"),
        (GOOD.replace("Does the work.", ">-\n  Note: does the work.\n "), "tool/SKILL.md"),
        (GOOD.replace("---\n", "--- \n"), "tool/SKILL.md"),
    ],
)
def test_skills_as_people_save_them(cli, text, name):
    write(text, name)
    assert findings(cli("lint", "tool", "--json")) == []


def test_fix_touches_only_the_broken_line(cli):
    broken = (
        "\ufeff---\r\n# mine\r\nname: tool\r\ndescription: It's simple: use when asked.\r\n"
        "---\r\nBody: a: b \n"
    )
    file = write(broken)
    assert "SKILL.md:4: error: An unquoted value holds a colon" in cli("lint", "tool", status=1).out
    cli("lint", "tool", "--fix")
    assert file.read_bytes().decode() == broken.replace(
        "It's simple: use when asked.", "'It''s simple: use when asked.'"
    )


def test_github_annotations_and_files_as_arguments(cli):
    write(GOOD + "[a](references/a.md)\n")
    reference = write("[b](100%25.md)\n", "tool/references/a.md")
    line = cli("lint", reference, "--github", status=1).out.splitlines()[0]
    assert line == (
        "::error file=tool/references/a.md,line=1,title=broken-link::The link's target "
        "'100%2525.md' does not exist."
    )


def test_dead_links(cli, serve):
    server = serve(
        lambda request: ({"/ok": 200, "/gone": 404, "/guarded": 403}[request.path], {}, "x")
    )
    write(GOOD + "".join(f"[x]({server.url}/{name})\n" for name in ("ok", "gone", "guarded")))
    assert findings(cli("lint", "tool", "--links", "--json", status=1)) == [
        ("dead-link", "error", "SKILL.md", 7),
        ("unchecked-link", "warning", "SKILL.md", 8),
    ]


def test_review_keeps_only_findings_that_quote_a_line(cli, model):
    write(GOOD + "\nRun rm -rf build first.\n")
    ran = cli("lint", "tool", "--review", "--json")
    assert findings(ran) == [("unconfirmed-destruction", "warning", "SKILL.md", 7)]
    assert "Run rm -rf build first." in ran.out


TEXT = st.text(st.sampled_from("ab 1:#-'\"\\\n{}[]é表|>*&\t\x85"), min_size=1, max_size=30).filter(
    str.strip
)


@given(TEXT, st.sampled_from(["\n", "\r\n"]))
def test_a_description_round_trips_and_the_rest_stays(description, ending):
    text = (
        "---\n# note\nname: tool\ndescription: >\n  old\n\n  text\nlicense: MIT\n---\nBody --- "
        "here\n"
    ).replace("\n", ending)
    changed = Skill({"SKILL.md": text.encode()}).with_description(description)
    assert changed.description.replace("-", "") == " ".join(description.split()).replace("-", "")
    data = changed.files["SKILL.md"].decode()
    assert data.startswith(text[: text.index("description")]) and data.endswith(
        text[text.index("license") :]
    )


def suites(prefix):
    expectations = st.lists(
        st.one_of(
            TEXT.map(lambda text: Expectation(fact=text)),
            TEXT.map(lambda text: Expectation(contains=text)),
        ),
        min_size=1,
        max_size=2,
    )
    cases = st.builds(
        Case,
        name=TEXT.map(prefix.__add__),
        prompt=TEXT,
        expectations=expectations,
        answer=st.none() | TEXT,
        source=st.none(),
        split=st.none(),
        files=st.just({}),
    )
    triggers = st.builds(Trigger, prompt=TEXT, should_trigger=st.booleans(), split=st.none())
    return st.builds(
        Suite,
        suite_name=st.just(""),
        timeout_seconds=st.none(),
        cases=st.lists(cases, min_size=1, max_size=3, unique_by=lambda case: case.name),
        triggers=st.lists(triggers, max_size=2),
    )


@given(suites("x"), suites("y"))
def test_a_suite_round_trips_and_takes_more_cases(first, second):
    text = render_suite(first) + "# my closing comment\n"
    assert parse_suite(text, Path("EVAL.yaml")) == first
    extended = amended(text.encode(), second).decode()
    assert parse_suite(extended, Path("EVAL.yaml")) == first.extended(second)
    remaining = iter(extended.split("\n"))
    assert all(line in remaining for line in text.split("\n"))
