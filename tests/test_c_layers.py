"""The layers of csrc/, as docs/architecture.md draws them."""

import re
from pathlib import Path

import pytest

CSRC = Path(__file__).parent.parent / "csrc"
CORE = {"base", "platform", "core", "record"}
# What each part may include, besides itself and the public headers.
MAY_INCLUDE = {
    "platform": set(),
    "base": {"platform"},
    "core": CORE,
    "record": CORE,
    "host/node": CORE,
    "host/browser": CORE,
    "host/asyncio": CORE,
    "io": CORE,
    "workers": {*CORE, "io"},  # a real worker talks over a stream
    "ffi.c": CORE,
    "engines.h": set(),
    "engines.c": {"engines.h"},
    "assemble.c": {
        *CORE,
        "engines.h",
        "host/node",
        "host/browser",
        "host/asyncio",
        "io",
        "workers",
    },
}
NAMES_A_HOST = re.compile(r"\b(LG_HOST_(?!H\b)[A-Z]+|lg_(?:node|browser)_\w+|host->kind)\b")


def part_of(path):
    return "/".join(path.split("/")[: 2 if path.startswith("host/") else 1])


def faults(path, text):
    part = part_of(path)
    for header in re.findall(r'^#\s*include "(.+)"', text, re.M):
        if not header.startswith("loopglass") and part_of(header) not in {part, *MAY_INCLUDE[part]}:
            yield f"{path} includes {header}"
    if not part.startswith("host/") and part not in ("assemble.c", "engines.c", "ffi.c"):
        yield from (f"{path} names {name}" for name in NAMES_A_HOST.findall(text))


def test_each_part_knows_only_those_below_it():
    texts = {p.relative_to(CSRC).as_posix(): p.read_text("utf-8") for p in CSRC.rglob("*.[ch]")}
    private = [path for path in texts if not path.startswith("loopglass")]
    assert {part_of(path) for path in private} >= CORE
    assert [fault for path in private for fault in faults(path, texts[path])] == []


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("core/loop.c", '#include "io/io.h"'),
        ("host/node/turn.c", '#include "host/browser/browser.h"'),
        ("io/io.c", "if (loop->host == &lg_node_host) return;"),
    ],
)
def test_a_breach_is_found(path, line):
    assert list(faults(path, line))
