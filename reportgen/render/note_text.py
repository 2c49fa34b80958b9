"""The Markdown of people's notes."""

from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # No raw HTML, and no images, which would be fetched from outside. A note's headings are not the page's.
    parser = MarkdownIt("commonmark", {"html": False}).disable("image")
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser


def as_html(markdown: str) -> Markup:
    return Markup(_markdown().render(markdown))


def plain_text(markdown: str) -> str:
    return as_html(markdown).striptags()
