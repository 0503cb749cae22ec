"""The playground's languages, and its examples, which come from the lessons."""

from __future__ import annotations

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loopglass.binding.hosts import HOSTS

from .in_browser.answers import answer
from .toolchain import HERE, ROOT

_STARTERS = {
    "js": ("JavaScript", "program.js"),
    "ts": ("TypeScript", "program.ts"),
    "html": ("HTML", "program.html"),
    "py": ("Python", "program.py"),
    "asyncio": ("asyncio", "asyncio_program.py"),
}
_HOST_TITLES = {"node": "Node", "browser": "Chromium", "node10": "Node 10", "firefox": "Firefox"}
_JAVASCRIPT_STRING = re.compile(r'lg\.js\.program\(\s*"""\n(.*?)"""', re.DOTALL)


def _hosts(language: str) -> list[tuple[str, str]]:
    """Each one's name and title. With no name, the program gets the host that it needs."""
    if language == "asyncio":
        return [("asyncio", "asyncio")]
    hosts = [(name, title) for name, title in _HOST_TITLES.items() if name in HOSTS]
    if language == "html":
        return [(name, title) for name, title in hosts if HOSTS[name].has_page]
    return hosts if language == "py" else [("", "Automatic"), *hosts]


def languages() -> dict[str, dict[str, Any]]:
    return {
        name: {
            "title": title,
            "starter": (HERE / "starters" / file).read_text("utf-8"),
            "hosts": _hosts(name),
            "isPython": file.endswith(".py"),
        }
        for name, (title, file) in _STARTERS.items()
    }


def _program_in(cell: str) -> dict[str, str] | None:
    if found := _JAVASCRIPT_STRING.search(cell):
        return {"language": "js", "source": found[1], "host": "", "options": ""}
    line, _, source = cell.partition("\n")
    if not line.startswith("%%loopglass"):
        return None
    words, host, language = shlex.split(line, comments=True)[1:], "", "py"
    if "--host" in words:
        at = words.index("--host")
        host, words = words[at + 1], words[:at] + words[at + 2 :]
    for name in ("js", "ts", "html"):
        if f"--{name}" in words:
            language = name
            words.remove(f"--{name}")
    language = "asyncio" if host == "asyncio" else language
    source = re.sub(r" +# noqa.*", "", source) + "\n"
    return {"language": language, "source": source, "host": host, "options": shlex.join(words)}


def _stands_alone(program: dict[str, str]) -> bool:
    """False if it needs a name or some options from another of the lesson's cells."""
    error = answer({"action": "run", **program}).get("error", "")
    return "Options:" not in error and "NameError" not in error


def _examples_in(lesson: Path) -> Iterator[dict[str, Any]]:
    headings: list[str] = []
    titles: Counter[str] = Counter()
    for cell in json.loads(lesson.read_text("utf-8"))["cells"]:
        text = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
            headings += re.findall(r"^#+ (.*)", prose.replace("`", ""), re.MULTILINE)
        elif (program := _program_in(text)) and _stands_alone(program):
            title = re.sub(r"^\d+\. ", "", headings[-1])
            title += f" ({_STARTERS[program['language']][0]})"
            titles[title] += 1
            yield program | {
                "lesson": headings[0],
                "title": title if titles[title] == 1 else f"{title}, part {titles[title]}",
                "predict": "Exercises" in headings,
            }


def examples() -> list[dict[str, Any]]:
    return [one for lesson in sorted(ROOT.glob("examples/*.ipynb")) for one in _examples_in(lesson)]
