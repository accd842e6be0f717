"""HTML pages, and the HTML inside Markdown: the article without the site around it."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...support.errors import BadInput
from ..passages import Document, Heading, Prose
from .code import code_block

MAX_DEPTH = 200
_ARTICLE = [".devsite-article-body", "main article", "[role=main]", "main", "article", "body"]
_NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, button, select, textarea, nav, footer, "
    "[role=navigation], [role=contentinfo], [role=banner], [role=search], [role=tablist], "
    ".headerlink, .hash-link, .linenos, .lineno, .tabbed-labels, .sphinxsidebar, .breadcrumbs, "
    ".md-source-file, .md-feedback, .material-icons, .material-symbols-outlined, .sr-only, "
    ".visually-hidden, .screen-reader-text, .nocontent, .theme-doc-version-badge, "
    ".theme-doc-toc-mobile, .system-message, .viewcode-link"
)
_PAGE_CHROME = (
    "body > header, body > aside, #header, #footer, .footer, .sidebar, #sidebar, .navbar, .menu"
)
_INVISIBLE = re.compile(
    r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0(?![.\d]*[1-9])"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4}|(?<![-\w])color\s*:\s*transparent"
)
_HIDING_RULE = re.compile(r"(?:^|})\s*([.#][\w-]+)\s*\{([^{}]*)(?=})")
_BLOCKS = {
    "p",
    "div",
    "section",
    "article",
    "li",
    "ul",
    "ol",
    "dl",
    "dt",
    "dd",
    "blockquote",
    "aside",
    "details",
    "summary",
    "figure",
    "figcaption",
    "table",
    "thead",
    "tbody",
    "tr",
    "header",
    "hr",
    "caption",
}
_LANGUAGE = re.compile(r"(?:\b(?:language|lang|highlight)-|^code )([\w+#]+)")
_NOT_FOUND = re.compile(r"(?i)^\W*(?:error\W*)?(?:404\b|(?:page )?not found\W*(?:$|[|·-]))")
_SIGN_IN = re.compile(r"(?i)^\W*(?:please )?(?:sign|log) ?in\b")


def read_html(text: str) -> Document:
    """A whole page. Raises if it is an error page, a login wall or an empty shell."""
    tree = LexborHTMLParser(text)
    links = [node.attributes["href"] or "" for node in tree.css("a[href]")]
    has_password_field = tree.css_first("input[type=password]") is not None
    needs_script = tree.css_first("script") is not None
    for style in tree.css("style"):
        for selector, rule in _HIDING_RULE.findall(style.text()):
            if _INVISIBLE.search(rule) and not selector[1].isdigit():
                for node in tree.css(selector):
                    node.attrs["hidden"] = ""

    title_node = tree.css_first("h1") or tree.css_first("title")
    title = " ".join(block.text for block in _Walker(title_node).document.blocks)
    article = next((node for selector in _ARTICLE if (node := tree.css_first(selector))), None)
    if article and article.tag == "body":
        _remove(article, _PAGE_CHROME)
    document = _Walker(article).document
    document.title, document.links = title, links
    if canonical := tree.css_first("link[rel=canonical]"):
        document.url = canonical.attributes.get("href") or ""

    size = sum(len(block.text) for block in document.blocks)
    tab = node.text() if (node := tree.css_first("title")) else ""
    if size < 600 and (_NOT_FOUND.match(title) or _NOT_FOUND.match(tab)):
        raise BadInput("a 404 page")
    if (size < 600 and has_password_field) or (size < 200 and _SIGN_IN.match(title)):
        raise BadInput("a login wall")
    says_so = any("javascript" in block.text.lower() for block in document.blocks)
    if needs_script and size < (200 if says_so else 30):
        raise BadInput("an empty page that needs JavaScript")
    return document


def read_fragment(text: str) -> Document:
    tree = LexborHTMLParser(text)
    document = _Walker(tree.body).document
    document.links = [node.attributes["href"] or "" for node in tree.css("a[href]")]
    return document


def is_hidden_tag(tag: str) -> bool:
    node = LexborHTMLParser(tag).css_first("body > *")
    return node is not None and _is_hidden(node)


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    hidden = "hidden" in attributes or attributes.get("aria-hidden") == "true"
    if not hidden and not _INVISIBLE.search(attributes.get("style") or ""):
        return False
    # A tab that is not selected is hidden too, but a reader can open it.
    classes = attributes.get("class") or ""
    return attributes.get("role") != "tabpanel" and not re.search(r"\btab(?!le)", classes)


def _is_inline_code(node: LexborNode) -> bool:
    is_literal = node.tag == "span" and node.attributes.get("class") == "docutils literal"
    return is_literal or node.tag in ("code", "tt", "kbd")


def _remove(root: LexborNode, selector: str) -> None:
    for node in reversed(root.css(selector)):
        if node != root:
            node.decompose()


class _Walker:
    def __init__(self, root: LexborNode | None) -> None:
        self.document = Document()
        self._words: list[str] = []
        if root:
            _remove(root, _NOT_CONTENT)
            self._children(root, 0, in_row=False)
            self._flush()

    def _take(self) -> str:
        text = " ".join("".join(self._words).split()).strip("| ")
        self._words = []
        return text

    def _flush(self) -> None:
        if text := self._take():
            self.document.blocks.append(Prose(text))

    def _children(self, parent: LexborNode, depth: int, in_row: bool) -> None:
        if depth > MAX_DEPTH:
            raise BadInput(f"elements nested more than {MAX_DEPTH} deep")
        for node in parent.iter(include_text=True):
            if node.is_text_node:
                self._words.append(node.text_content or "")
            elif node.is_element_node and not _is_hidden(node):
                self._element(node, depth + 1, in_row)

    def _element(self, node: LexborNode, depth: int, in_row: bool) -> None:
        tag = node.tag or ""
        if tag == "pre":
            self._flush()
            if (text := _preformatted(node)).strip():
                self.document.blocks.append(code_block(text, _language(node)))
        elif _is_inline_code(node) and not node.css_first("pre"):
            if text := _preformatted(node).strip():
                self._words.append(f"`{text}`")
        elif re.fullmatch("h[1-6]", tag):
            self._flush()
            self._children(node, depth, in_row=True)
            anchor = node.id or (node.parent.id if node.parent else "") or ""
            if text := self._take().rstrip("¶# "):
                self.document.blocks.append(Heading(int(tag[1]), text, anchor))
        elif tag in _BLOCKS and not in_row:
            self._flush()
            self._children(node, depth, in_row=tag == "tr")
            self._flush()
        else:
            self._children(node, depth, in_row)
            if tag in ("td", "th"):
                self._words.append(" | ")
            elif tag == "br" or tag in _BLOCKS:
                self._words.append(" ")


def _preformatted(node: LexborNode) -> str:
    for hidden in reversed(node.css("[hidden], [style], [aria-hidden]")):
        if hidden != node and _is_hidden(hidden):
            hidden.decompose()
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    for line in node.css("div"):
        if not line.text().endswith("\n"):
            line.insert_after("\n")
    return node.text()


def _language(pre: LexborNode) -> str:
    if named := pre.attributes.get("syntax") or pre.attributes.get("data-language"):
        return named
    parent = pre.parent
    for node in (pre.css_first("code"), pre, parent, parent.parent if parent else None):
        found = node and _LANGUAGE.search(node.attributes.get("class") or "")
        if found and found[1] != "literal":
            return found[1]
    return ""
