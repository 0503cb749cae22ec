"""The Python package's layers, as docs/architecture.md draws them."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "python/loopglass"
# From the bottom up. A part imports only from lower rows, even lazily or for annotations.
LAYERS = (
    "errors",
    "_native",
    "binding",
    "loop",
    "events",
    "io browser trace",
    "web running stats view",
    "workers",
    "api",
    "js experiments asyncio",
    "grading",
    "cli pytest_plugin",
    "__init__ __main__",
)
HEIGHT = {part: height for height, row in enumerate(LAYERS) for part in row.split()}
# For an annotation alone: ProgramError carries the public Trace.
ALLOWED_IMPORTS = {("errors", "api")}
# Public in spite of the underscore: a named tuple's, IPython's and os._exit.
SHARED_NAMES = {
    "_replace",
    "_make",
    "_asdict",
    "_fields",
    "_repr_html_",
    "_ipython_display_",
    "_exit",
}
HOSTS = {"node", "node10", "browser", "firefox"}


def part_of(path):
    return Path(path).parts[0].removesuffix(".py")


def imported_parts(path, node):
    if isinstance(node, ast.Import):
        targets = [alias.name.split(".") for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        start = ["loopglass", *Path(path).parts][: -node.level] if node.level else []
        module = node.module.split(".") if node.module else []
        targets = [[*start, *module, alias.name] for alias in node.names]
    else:
        return []
    names = [[*target, "__init__"][1] for target in targets if target[0] == "loopglass"]
    return [name if name in HEIGHT else "__init__" for name in names if name != "__version__"]


def upward_imports(nodes):
    for path, node in nodes:
        part = part_of(path)
        for other in imported_parts(path, node):
            is_below = HEIGHT[other] < HEIGHT[part] or part == "__main__"
            if other != part and not is_below and (part, other) not in ALLOWED_IMPORTS:
                yield f"{path}:{node.lineno} imports {other}"


def last_name(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def private_uses(nodes):
    """A loop's private names belong to one file, and any other object's to one folder."""
    owners = defaultdict(set)
    for path, node in nodes:
        if isinstance(node, ast.FunctionDef):
            owners[node.name].add(part_of(path))
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            owners[last_name(node)].add(part_of(path))
    for path, node in nodes:
        if isinstance(node, ast.ImportFrom) and node.level > 1 and node.module:
            private = [alias.name for alias in node.names if re.match("_[^_]", alias.name)]
            yield from (f"{path}:{node.lineno} imports {name}" for name in private)
        if not isinstance(node, ast.Attribute) or node.attr[0] != "_" or node.attr[-2:] == "__":
            continue
        holder, known = last_name(node.value), owners[node.attr]
        if holder == "self" or ast.unparse(node.value) == "super()":
            continue
        is_loop = holder in ("loop", "_loop")
        is_ours = known and node.attr not in SHARED_NAMES
        # The page's nodes and ports are subclasses of EventTarget.
        folders = {part_of(path), "events"} if part_of(path) == "browser" else {part_of(path)}
        if is_loop or (is_ours and not known & folders):
            yield f"{path}:{node.lineno} uses {ast.unparse(node)}"


def host_tests(nodes):
    for path, node in nodes:
        if isinstance(node, ast.Compare):
            texts = {inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)}
            # "asyncio" also names a module and a pytest marker.
            if texts & HOSTS or ("asyncio" in texts and "host" in ast.unparse(node)):
                yield f"{path}:{node.lineno} asks which host this is, and not for a trait"


def nodes_of(sources):
    return [(path, node) for path, text in sources.items() for node in ast.walk(ast.parse(text))]


def test_the_package_keeps_its_layers():
    files = [file for file in PACKAGE.rglob("*.py") if "course" not in file.parts]
    nodes = nodes_of({file.relative_to(PACKAGE): file.read_text("utf-8") for file in files})
    assert not [*upward_imports(nodes), *private_uses(nodes), *host_tests(nodes)]


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        (upward_imports, "def lazily():\n    from ..web.fetch import Fetch"),
        (upward_imports, "from .. import trace"),
        (upward_imports, "from .. import Loop"),
        (upward_imports, "import loopglass.api"),
        (private_uses, "self._loop._running"),
        (private_uses, "trace._secret"),
        (private_uses, "from ..trace.x import _secret"),
        (host_tests, "loop.host in ('node', 'other')"),
    ],
)
def test_each_rule_finds_a_breach(rule, source):
    assert list(rule(nodes_of({"io/x.py": source, "trace/x.py": "self._secret = 1"})))
