"""Markdown from people and agents, as HTML that can run nothing and load nothing."""

import re
from functools import cache
from typing import Any

from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

LONGEST = 100_000
_TAGS = """a blockquote br code em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead
tr ul"""
_IN_TEXT = re.compile(
    r"(?P<url>https?://[^\s<>\"“”，。]*[\w/])"
    r"|(?<![\w-])(?P<task>[A-Z][A-Z0-9]{0,11}-\d{1,9})(?![\w-])"
    r"|(?<![\w.])(?P<mention>@\w[\w-]*)"
)
_BOXES = {"[ ] ": "☐", "[x] ": "☑"}
_ATTACHMENT = re.compile(r"/api/attachments/([0-9a-f-]{36})/content")


def render(text: str, task_prefix: str = "") -> SafeString:
    """Text past `LONGEST` characters is shown as it was written."""
    parser, cleaner = _tools()
    html = cleaner.clean(parser.render(text[:LONGEST], {"prefix": f"{task_prefix}-"}))
    rest = format_html('<pre tabindex="0">{}</pre>', text[LONGEST:]) if text[LONGEST:] else ""
    return format_html('<div class="prose-text">{}{}</div>', mark_safe(html), rest)


@cache
def _tools() -> tuple[Any, Any]:
    import nh3
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"])
    for rule in (text, image, link_open, link_close, heading_open, heading_close):
        parser.add_render_rule(rule.__name__, rule)
    cleaner = nh3.Cleaner(
        tags=set(_TAGS.split()),
        attributes={"a": {"href", "title"}, "ol": {"start"}},
        allowed_classes={"span": {"mention", "box"}},
        set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
        url_schemes={"http", "https", "mailto"},
    )
    return parser, cleaner


def text(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    """Bare addresses and the company's task ids become links."""
    content = tokens[at].content
    if env.get("link"):
        return escape(content)
    html, done = [], 0
    if at == 0 and (box := _BOXES.get(content[:4].lower())):
        html, done = [f'<span class="box">{box}</span> '], 4
    for found in _IN_TEXT.finditer(content):
        word = found[0]
        if found["mention"]:
            marked = format_html('<span class="mention">{}</span>', word)
        elif found["url"]:
            marked = format_html('<a href="{0}">{0}</a>', word)
        elif word.startswith(env["prefix"]):
            address = reverse("admin:issues_issue_change", args=[word])
            marked = format_html('<a href="{}">{}</a>', address, word)
        else:
            continue
        html += [escape(content[done : found.start()]), marked]
        done = found.end()
    return "".join(html) + escape(content[done:])


def _address(given: str) -> str:
    """The API takes no cookie, so its downloads are reached through the admin."""
    if found := _ATTACHMENT.fullmatch(given):
        return reverse("admin:issues_attachment_download", args=[found[1]])
    return given


def image(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    """A link, since showing it would tell another host who reads the page."""
    address = tokens[at].attrs["src"]
    return format_html('<a href="{}">{}</a>', _address(address), tokens[at].content or address)


def link_open(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    address = tokens[at].attrs["href"]
    if address.startswith("agent://"):
        env["link"] = "span"
        return '<span class="mention">'
    env["link"] = "a"
    return format_html('<a href="{}">', _address(address))


def link_close(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    return f"</{env.pop('link', 'a')}>"


def heading_open(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    """Headings sit below the page's own."""
    return f"<h{min(int(tokens[at].tag[1]) + 2, 6)}>"


def heading_close(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    return heading_open(renderer, tokens, at, options, env).replace("<", "</")
