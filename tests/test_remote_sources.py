import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from skillforge.sources.web import knowledge_api

HTML = {"Content-Type": "text/html"}


def page(title, *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return (
        f"<nav>{anchors}</nav><main><h1>{title}</h1><p>All that there is to say "
        f"about {title}.</p></main>"
    )


@pytest.fixture
def site(serve):
    def start(pages):
        def respond(request):
            server.seen.append(request.path)
            reply = pages.get(request.path, (404, HTML, "gone"))
            reply = reply(request) if callable(reply) else reply
            return (
                reply
                if isinstance(reply, tuple)
                else (200, HTML if reply.startswith("<") else {"Content-Type": "text/plain"}, reply)
            )

        server = serve(respond)
        server.seen = []
        return server

    return start


def titles(ran):
    return [passage["heading"] for passage in ran.json["passages"]]


def test_a_crawl_stays_under_its_path_and_skips_non_pages(cli, site):
    server = site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /docs/private\n",
            "/docs/": page(
                "Home",
                "a",
                "a?hl=fr#x",
                "/blog",
                "/docs-old/x",
                "private",
                "missing",
                "soft",
                "login",
                "shell",
                "file:///etc/passwd",
            ),
            "/docs/a": page("A"),
            "/docs/soft": "<title>404 Not Found</title><p>Sorry.</p>",
            "/docs/login": '<h1>Welcome</h1><form><input type="password"></form>',
            "/docs/shell": '<div id="root"></div><script src="app.js"></script>',
        }
    )
    ran = cli("docs", f"{server.url}/docs/", "--json")
    assert titles(ran) == ["Home", "A"]
    reasons = {entry["source"].rpartition("/")[2]: entry["reason"] for entry in ran.json["skipped"]}
    assert reasons == {
        "private": "robots.txt forbids it",
        "missing": "HTTP 404",
        "soft": "a 404 page",
        "login": "a login wall",
        "shell": "an empty page that needs JavaScript",
    }
    assert not {"/blog", "/docs-old/x", "/docs/private"} & set(server.seen)


def test_llms_txt_sitemaps_and_markdown_twins(cli, site):
    listed = site(
        {
            "/llms.txt": "# Site\n- [B](/b.md)\n- [A](/a.md)\n",
            "/a.md": "# A\ntext a",
            "/b.md": "# B\ntext b",
        }
    )
    assert titles(cli("docs", listed.url, "--json")) == ["B", "A"]
    pages = {
        "/docs": page("Home") + "<devsite-footer></devsite-footer>",
        "/docs/x.md.txt": "# From Markdown\ntext",
    }
    mapped = site(pages)
    pages["/sitemap.xml"] = f"<sitemapindex><loc>{mapped.url}/part.xml</loc></sitemapindex>"
    pages["/part.xml"] = (
        f"<urlset><loc>{mapped.url}/docs/x</loc><loc>{mapped.url}/other</loc></urlset>"
    )
    assert titles(cli("docs", f"{mapped.url}/docs", "--json")) == ["Home", "From Markdown"]


def test_the_page_limit_keeps_the_most_important(cli, site):
    names = ["changelog", "zebra", "quickstart"]
    server = site({"/": page("Home", *names), **{f"/{name}": page(name) for name in names}})
    ran = cli("docs", server.url, "--max-pages", "2", "--json")
    assert titles(ran) == ["Home", "quickstart"]
    assert "2 more pages" in ran.json["skipped"][0]["reason"]


def test_retry_after_and_conditional_requests(cli, site):
    statuses = []

    def home(request):
        statuses.append(
            429 if not statuses else 304 if request.headers.get("If-None-Match") == "v1" else 200
        )
        return (
            statuses[-1],
            {**HTML, "ETag": "v1", "Retry-After": "1"},
            page("Home") * (statuses[-1] == 200),
        )

    server = site({"/": home})
    assert (
        titles(cli("docs", server.url, "--json"))
        == titles(cli("docs", server.url, "--json"))
        == ["Home"]
    )
    assert statuses == [429, 200, 304]


def test_a_site_cannot_lead_to_another_private_server(cli, site):
    inner = site({"/admin.md": "# Inner\ntext"})
    Path("local.md").write_text("# Local\ntext")
    targets = [
        f"{inner.url}/admin.md",
        f"http://localhost:{inner.server_port}/admin.md",
        Path("local.md").resolve().as_uri(),
        "/hop",
        "/a.md",
    ]
    outer = site(
        {
            "/llms.txt": "".join(f"- [x]({target})\n" for target in targets),
            "/hop": (302, {"Location": targets[0]}, ""),
            "/a.md": "# A\ntext",
        }
    )
    assert titles(cli("docs", outer.url, "--json")) == ["A"]
    assert inner.seen == []


def test_a_token_is_used_and_never_shown(cli, site, closed_url, tmp_path):
    server = site(
        {
            "/": lambda request: (
                page("Home") if request.headers.get("Authorization") else (401, HTML, "")
            )
        }
    )
    ran = cli("docs", server.url.replace("://", "://me:hunter2token@") + "/", "--json")
    assert titles(ran) == ["Home"] and "hunter2" not in ran.out + ran.err
    for scheme in ("git+http", "http"):
        failed = cli(
            "docs",
            closed_url.replace("http://", f"{scheme}://me:hunter2token@") + "/x.git",
            status=3,
        )
        assert "hunter2" not in failed.err


def test_the_knowledge_api_serves_pages_in_batches(cli, site, serve, monkeypatch):
    names = [f"p{number}" for number in range(25)]
    server = site({"/": page("Home", *names)})
    batches = []

    def api(request):
        batches.append(parse_qs(urlsplit(request.path).query)["names"])
        assert request.headers["X-Goog-Api-Key"] == "knowledge-key"
        documents = [
            {"name": name, "content": f"# {name[-3:]}\ntext of {name}"} for name in batches[-1]
        ]
        return 200, {"Content-Type": "application/json"}, json.dumps({"documents": documents})

    monkeypatch.setattr(knowledge_api, "HOSTS", {"127.0.0.1"})
    monkeypatch.setenv(knowledge_api.KEY_VARIABLE, "knowledge-key")
    monkeypatch.setenv(knowledge_api.ENDPOINT_VARIABLE, serve(api).url)
    assert cli("docs", server.url, "--json").json["pages"] == 26
    assert sorted(map(len, batches)) == [5, 20] and "/p1" not in server.seen


def test_git_at_a_ref_and_a_folder(cli):
    Path("repo/docs").mkdir(parents=True)
    Path("repo/README.md").write_text("# Root\ntext")
    for version in ("v1", "v2"):
        Path("repo/docs/a.md").write_text(f"# {version}\ntext")
        subprocess.run(
            f"git init -q && git add . && git commit -qm {version} && git tag {version}",
            shell=True,
            cwd="repo",
            check=True,
        )
    address = f"git+{Path('repo').resolve().as_uri()}"
    assert titles(cli("docs", f"{address}@v1#docs", "--json")) == ["v1"]
    assert titles(cli("docs", address, "--json")) == ["Root", "v2"]
    assert "no folder" in cli("docs", f"{address}#../..", status=2).err


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_npm_reads_the_readme_and_runs_nothing(cli, site, monkeypatch):
    manifest = {
        "name": "acme",
        "version": "1.0.0",
        "scripts": {"prepack": f"touch {Path.cwd()}/ran"},
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in {
            "package/package.json": json.dumps(manifest),
            "package/README.md": "# Acme\ntext",
            "package/../../out.md": "# Out\ntext",
        }.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    pages = {"/acme.tgz": (200, {}, packed.getvalue())}
    registry = site(pages)
    versions = {"1.0.0": manifest | {"dist": {"tarball": f"{registry.url}/acme.tgz"}}}
    pages["/acme"] = (
        200,
        {"Content-Type": "application/json"},
        json.dumps({"name": "acme", "dist-tags": {"latest": "1.0.0"}, "versions": versions}),
    )
    monkeypatch.setenv("npm_config_registry", registry.url)
    monkeypatch.setenv("npm_config_update_notifier", "false")
    assert titles(cli("docs", "npm:acme", "--json")) == ["Acme"]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "source", ["pypi:--index-url=x", "pypi:../x", "npm:../x", "npm:git+file:///x", "git+ext::sh"]
)
def test_a_name_cannot_be_an_option_or_a_path(cli, source):
    assert "is not a" in cli("docs", source, status=2).err


def test_the_catalog(cli):
    Path("skillforge.yaml").write_text(
        "products:\n  bigquery:\n    area: data\n  acme:\n    sources: [docs]\n"
    )
    catalog = {product["name"]: product for product in cli("products", "--json").json["products"]}
    assert len(catalog) > 25 and catalog["acme"]["sources"] == ["docs"]
    assert (
        catalog["bigquery"]["area"] == "data"
        and "pypi:google-cloud-bigquery" in catalog["bigquery"]["sources"]
    )
    assert all(name in catalog for product in catalog.values() for name in product["neighbours"])
