"""Results as CSV, Markdown, JUnit and JSON Lines. Text from outside stays text in each."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

from ...skill_files.records import Result

COLUMNS = {
    **dict.fromkeys(["skill", "model", "harness", "verdict", "against"], "STRING"),
    "measured_at": "TIMESTAMP",
    **dict.fromkeys(["cases", "errors"], "INTEGER"),
    **dict.fromkeys(["lift", "lift_low", "lift_high", "trigger_recall", "false_triggers"], "FLOAT"),
    **{
        f"{arm}_{measure}": "FLOAT"
        for measure in ("accuracy", "all_met", "curved", "tokens", "turns", "seconds")
        for arm in ("baseline", "with_skill")
    },
    **dict.fromkeys(["content", "owner", "staleness"], "STRING"),
}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def result_row(result: Result, **library_facts: str) -> dict[str, Any]:
    fields = result.model_dump(mode="json", exclude={"details"})
    fields |= {
        f"{arm}_{measure}": value
        for arm in ("baseline", "with_skill")
        for measure, value in fields[arm].items()
    }
    fields |= {"lift_low": result.interval[0], "lift_high": result.interval[1], **library_facts}
    if result.triggers:
        fields |= {
            "trigger_recall": result.triggers.recall,
            "false_triggers": result.triggers.false_triggers,
        }
    return {
        name: round(value, 4) if isinstance(value := fields.get(name), float) else value
        for name in COLUMNS
    }


def rows_csv(rows: Iterable[dict[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        return (
            f"'{value}"
            if isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value)
            else value
        )

    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [list(COLUMNS), *([cell(row.get(name)) for name in COLUMNS] for row in rows)]
    )
    return buffer.getvalue()


def rows_jsonl(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def bigquery_schema() -> str:
    return (
        json.dumps(
            [{"name": name, "type": kind, "mode": "NULLABLE"} for name, kind in COLUMNS.items()],
            indent=2,
        )
        + "\n"
    )


def results_csv(results: Sequence[Result]) -> str:
    return rows_csv(map(result_row, results))


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the header."""

    def line(row: Sequence[object]) -> str:
        cells = [
            re.sub(r"([\\`*_\[\]<>|&~#])", r"\\\1", " ".join(str(cell).split())).replace(
                "@", "@&#8203;"
            )
            for cell in row
        ]
        return f"| {' | '.join(cells)} |\n"

    return line(rows[0]) + "|---" * len(rows[0]) + "|\n" + "".join(map(line, rows[1:]))


def results_markdown(results: Sequence[Result]) -> str:
    header = (
        "Skill",
        "Model",
        "Harness",
        "Verdict",
        "Without",
        "With",
        "Lift",
        "Cases",
        "Triggers",
    )
    rows = [
        (
            r.skill,
            r.model,
            r.harness,
            r.verdict or "none",
            f"{r.baseline.accuracy:.0%}",
            f"{r.with_skill.accuracy:.0%}",
            r.lift_in_words,
            r.cases,
            r.triggers or "",
        )
        for r in results
    ]
    failed = [
        (r.skill, case.name, case.with_skill.error or "; ".join(case.with_skill.failed))
        for r in results
        for case in r.details
        if case.with_skill.score != 1
    ]
    details = (
        "\n<details><summary>Cases that fail with the skill</summary>\n"
        f"\n{markdown_table([('Skill', 'Case', 'Not met'), *failed[:200]])}\n</details>\n"
    )
    return markdown_table([header, *rows]) + details * bool(failed)


def results_junit(results: Sequence[Result]) -> str:
    root = ElementTree.Element("testsuites")
    for result in results:
        label = f"{result.skill} ({result.model}, {result.harness})"
        outcomes = [
            (
                "verdict",
                "" if result.verdict == "pass" else "failure" if result.verdict else "error",
                result.explanation,
            )
        ]
        for case in result.details:
            error = case.with_skill.error or case.baseline.error
            outcomes.append(
                (
                    case.name,
                    "error" if error else "failure" if case.with_skill.failed else "",
                    error or "; ".join(case.with_skill.failed),
                )
            )
        kinds = [kind for _, kind, _ in outcomes]
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            name=label,
            tests=str(len(kinds)),
            failures=str(kinds.count("failure")),
            errors=str(kinds.count("error")),
        )
        for name, kind, message in outcomes:
            test = ElementTree.SubElement(suite, "testcase", classname=label, name=name)
            if kind:
                ElementTree.SubElement(test, kind, message=message)
    ElementTree.indent(root)
    return _NOT_XML.sub("", ElementTree.tostring(root, encoding="unicode")) + "\n"
