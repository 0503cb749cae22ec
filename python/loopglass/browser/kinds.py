"""Elements that are more than a tag. JavaScript picks an element's class by that of its kind."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .dom import Element, Fragment, checked_name

if TYPE_CHECKING:
    from .page import Page


class Script(Element):
    """It runs at most once. `is_started` says that it has had its chance."""

    __slots__ = ("is_started",)

    def __init__(self, page: Page, tag_name: str) -> None:
        super().__init__(page, tag_name)
        self._is_indexed, self.is_started = True, False


class Template(Element):
    """What stands between its tags is in `content`, where nothing runs or loads."""

    __slots__ = ("content",)

    def __init__(self, page: Page, tag_name: str) -> None:
        super().__init__(page, tag_name)
        self.content = Fragment(page)


class Foreign(Element):
    """An element of SVG or MathML, whose names keep their case."""

    __slots__ = ()

    def __init__(self, page: Page, tag_name: str) -> None:
        super().__init__(page, tag_name)
        self._tag_name = tag_name

    @property
    def tag_name(self) -> str:
        return self._tag_name

    @staticmethod
    def _name(name: object) -> str:
        checked_name(name)
        return str(name)


# These differ from any other element only in JavaScript.
_PLAIN_KINDS = {
    "Anchor": "a",
    "Button": "button",
    "Form": "form",
    "Image": "img",
    "Input": "input",
    "Label": "label",
    "Media": "audio video",
    "Option": "option",
    "Output": "output",
    "Progress": "meter progress",
    "Select": "select",
    "TextArea": "textarea",
}
_KINDS: dict[str, type[Element]] = {
    tag: type(name, (Element,), {"__slots__": ()})
    for name, tags in _PLAIN_KINDS.items()
    for tag in tags.split()
} | {"script": Script, "template": Template}


def new_element(page: Page, tag_name: str, is_foreign: bool = False) -> Element:
    return (Foreign if is_foreign else _KINDS.get(tag_name.lower(), Element))(page, tag_name)
