import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import acme
import pytest
from selectolax.lexbor import LexborHTMLParser

ATTACK = "</pre><script>document.title='ran'</script><img src=x onerror=alert(1)>"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture
def measured(cli, model, skill):
    answer = model.brain.answer
    model.brain.answer = lambda known, task: answer(known, task) or ATTACK
    worse = acme.write_skill(Path("library/worse"), acme.NOUNS[2:3], "Ships parts. Use when asked.")
    acme.write_suite(worse, acme.NOUNS[2:4])
    (worse / "OWNERS").write_text("=HYPERLINK(1)\n")
    acme.write_skill(Path("library/unmeasured"), description="Counts parts. Use when asked.")
    cli("eval", skill, worse, status=1)
    return skill


def test_a_report_is_one_offline_file_in_which_text_stays_text(cli, measured):
    cli("report", measured)
    page = LexborHTMLParser(Path("acme-report.html").read_text())
    assert "raises accuracy from 0% to 100%" in page.css_first(".verdict").text()
    assert page.css_first("details pre").text() == ATTACK
    assert acme.command("widget", "ship", "orchid") in "".join(
        answer.text() for answer in page.css("details > pre")
    )
    assert page.css("script, img, link, [src]") == []


def test_the_dashboard_and_its_rows(cli, measured):
    cli("report", "library", "--csv", "rows.csv", "--jsonl", "rows.jsonl")
    page = LexborHTMLParser(Path("library-report.html").read_text())
    assert [badge.text() for badge in page.css("#skills .badge")] == ["pass", "unmeasured", "fail"]
    assert all(page.css_first(link.attributes["href"]) for link in page.css("#skills a"))
    assert [row["owner"] for row in csv.DictReader(Path("rows.csv").read_text().splitlines())] == [
        "",
        "",
        "'=HYPERLINK(1)",
    ]
    rows = [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]
    assert [field["name"] for field in json.loads(Path("rows.schema.json").read_text())] == list(
        rows[0]
    )
    assert [row["lift"] for row in rows] == [1, None, 0]


@pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium")
def test_in_a_browser_it_fits_a_phone_and_sorts(cli, measured, serve, tmp_path):
    cli("report", measured, "--out", "one.html")
    cli("report", "library", "--out", "all.html")
    Path("probe.html").write_text("""
        <iframe src="one.html" width="360"></iframe>
        <iframe src="all.html" width="360"></iframe><output></output>
        <script>onload = () => {
          const [one, all] = [frames[0].document, frames[1].document];
          const lift = all.querySelectorAll("#skills th button")[3];
          lift.click(); lift.click();
          document.querySelector("output").textContent = JSON.stringify({
            overflow: [one, all].map(page => page.documentElement.scrollWidth > 360),
            title: one.title,
            order: [...all.querySelectorAll("#skills a")].map(link => link.textContent)});
        }</script>""")
    site = serve(
        lambda request: (
            200,
            {"Content-Type": "text/html"},
            Path(request.path[1:]).read_bytes() if request.path.endswith(".html") else b"",
        )
    )
    offline = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    command = [
        BROWSER,
        "--headless",
        "--disable-gpu",
        *offline,
        f"--user-data-dir={tmp_path}/browser",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    shown = subprocess.run(
        [*command, "--dump-dom", f"{site.url}/probe.html"],
        capture_output=True,
        text=True,
        timeout=90,
    ).stdout
    assert json.loads(LexborHTMLParser(shown).css_first("output").text()) == {
        "overflow": [False, False],
        "title": "acme - skillforge",
        "order": ["acme", "worse", "unmeasured"],
    }
