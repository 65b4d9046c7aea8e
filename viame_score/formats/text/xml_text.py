"""XML as a shallow tree, with line numbers."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from viame_score.core.errors import InputError
from viame_score.formats.text.json_text import number

_DEEPEST = 8  # no format has anything deeper that matters


@dataclass(slots=True)
class Element:
    tag: str
    line: int
    attributes: dict[str, str]
    children: list[Element] = field(default_factory=list)
    text: str = ""

    def numbers(self, *names: str) -> list[float]:
        """Some attributes, as finite numbers."""
        return [number(self.attributes[name], name) for name in names]

    def every(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]

    def find(self, *path: str) -> list[Element]:
        """The descendants at the end of a `path` of tags."""
        found = [self]
        for tag in path:
            found = [child for element in found for child in element.every(tag)]
        return found

    def text_at(self, *path: str) -> str:
        """The text of the first descendant at a `path` of tags; "" if there is none."""
        found = self.find(*path)
        return found[0].text.strip() if found else ""


def parse_xml(text: str, source: object) -> Element:
    """Parse XML into its root element.

    This uses Expat itself, since it gives line numbers and can refuse entities before expanding
    any.
    """
    parser = expat.ParserCreate()
    parser.buffer_text = True
    stack = [Element("", 0, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, parser.CurrentLineNumber, attributes)
        if len(stack) <= _DEEPEST:
            stack[-1].children.append(element)
        stack.append(element)

    def add_text(data: str) -> None:
        if not stack[-1].children:  # the rest is only indentation
            stack[-1].text += data

    def refuse(*_: object) -> None:
        place = f"{source}, line {parser.CurrentLineNumber}"
        raise InputError(f"{place}: XML entities are not expanded; remove the entity declaration.")

    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda _: stack.pop()
    parser.EntityDeclHandler = refuse
    # Nothing may come before the declaration, so stray leading space moves to just after it.
    body = re.sub(r"\A(\s+)(<\?xml[^>]*>)", r"\2\1", text)
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InputError(f"{source}, line {error.lineno}: not valid XML: {cause}.") from None
    return stack[0].children[0]
