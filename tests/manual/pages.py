"""What the manual's pages hold: blocks of code, commands in the prose, links and anchors."""
import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
PROMPT = re.compile(r"\w*\$ ")


@dataclass
class Command:
    text: str
    output: list = field(default_factory=list)  # the lines that the page shows below it


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def spans(page):
    return [span for token in tokens(page) for span in token.children or []]


def blocks(page):
    """Each block's language and text. One that is indented is shell, unless it opens as JSON."""
    return [(token.info or ("json" if token.content.startswith("{") else "sh"), token.content)
            for token in tokens(page) if token.type in ("code_block", "fence")]


def commands(block):
    """In a block with prompts, the other lines are output. Elsewhere an indented one continues."""
    lines = block.replace("\\\n", " ").splitlines()
    has_prompts = any(PROMPT.match(line) for line in lines)
    found = []
    for line in lines:
        if has_prompts and not PROMPT.match(line):
            found[-1].output += [line.strip()] if line.strip(" .") else []
        elif text := re.sub(r"(^|\s+)#.*", "", line[line.index("$") + 2:] if has_prompts else line):
            if text.startswith(" "):
                found[-1].text += " " + text.strip()
            else:
                found += [Command(part) for part in re.split(r"\s+&&\s+", text)]
    return found


def mentions(page):
    """The calls of make and of our programs that stand in the prose."""
    return sorted({span.content for span in spans(page) if span.type == "code_inline"
                   and re.match(r"(sudo )?(make|(build/)?mqlabd?) ", span.content)})


def links(page):
    return [span.attrs["href" if span.type == "link_open" else "src"]
            for span in spans(page) if span.type in ("link_open", "image")]


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    return {re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-")
            for opening, title in zip(parsed, parsed[1:]) if opening.type == "heading_open"}
