"""Puts the player and a view model into one self-contained page, or into a notebook's cell."""

from __future__ import annotations

import base64
import functools
import gc
import html
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..trace.sharing import without_folders
from ..trace.table import table
from ..trace.trace import BaseTrace
from .model import Window, open_window, page_model
from .recording import Recording
from .svg import MAX_PICTURE_STEPS, draw_svg

MAX_CELL_STEPS = 2_000
MAX_CELL_ROWS = 20_000
MAX_CELL_BYTES = 1_000_000  # the picture and the two text tables share the second megabyte
MAX_CELL_TABLE_ROWS = 100
MAX_CELL_TEXT = 30_000
MAX_CELL_HEIGHT_PX = 600  # what JupyterLab leaves of a window 720 px high
MAX_PAGE_STEPS = 250_000
MAX_PAGE_ROWS = 500_000

_GZIP = 16 + zlib.MAX_WBITS
_ASSETS = Path(__file__).with_name("assets")
# Each module comes after those that it imports.
_MODULES = (
    *("dom", "model", "source", "output", "promises", "panels"),
    *("lanes", "painter", "timeline", "keys", "player"),
)
_STYLES = ("player", "panels", "timeline")
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)

_HEAD = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>loopglass trace</title>'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)
# A notebook holds one player for each trace, so the page travels compressed.
_UNPACKER = (
    "<noscript>The player needs JavaScript.</noscript><script>"
    "const packed = atob('%s'), bytes = new Uint8Array(packed.length);"
    "for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);"
    "new Response(new Blob([bytes]).stream()"
    ".pipeThrough(new DecompressionStream('gzip'))).text()"
    ".then((page) => { document.open(); document.write(page); document.close(); })"
    "</script></html>\n"
)
_FRAME = """\
<style>
[data-jp-theme-light="true"] .loopglass > iframe {{ color-scheme: light }}
[data-jp-theme-light="false"] .loopglass > iframe {{ color-scheme: dark }}
.loopglass > iframe ~ .loopglass-still {{ display: none }}
</style><iframe title="Event loop player" sandbox="allow-scripts" allow="fullscreen *" \
style="width: 100%; height: {height}px; border: 0; border-radius: 8px; resize: vertical" \
srcdoc="{page}"></iframe>"""
# Whatever drops the iframe uncovers the picture and the table.
_HTML = """\
<div class="loopglass">{frame}<div class="loopglass-still">\
{picture}<pre style="white-space: pre; overflow-x: auto">{table}</pre></div></div>"""


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


@functools.cache
def _packed_player() -> tuple[bytes, Any]:
    """It is most of a short run's page, so each page goes on from a copy of this compressor."""
    script = "".join(_IMPORT.sub("", _asset(f"{name}.js")) for name in _MODULES)
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    body = _asset("player.html")
    player = f'{_HEAD}<style>{style}</style>{body}<script type="module">{script}</script>'
    packer = zlib.compressobj(level=5, wbits=_GZIP)
    return packer.compress(player.encode()) + packer.flush(zlib.Z_SYNC_FLUSH), packer


def _page(model: dict[str, Any]) -> str:
    # With no "<" in it, nothing that a program printed can end the script element.
    data = json.dumps(model, separators=(",", ":")).replace("<", "\\u003c")
    rest = f'<script type="application/json" id="model">{data}</script></html>'
    start, packer = _packed_player()
    packer = packer.copy()
    return _HEAD + _UNPACKER % _base64(start + packer.compress(rest.encode()) + packer.flush())


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def _image(svg: str) -> str:
    address = f"data:image/svg+xml;base64,{_base64(svg.encode())}"
    return f'<img alt="The steps of the run, in order" src="{address}">'


def _height_px(window: Window, model: dict[str, Any]) -> int:
    """A sandboxed frame cannot resize itself, so its height is judged from what it holds."""
    tables = window.tables
    lines = max((source["text"].count("\n") + 1 for source in model["sources"]), default=0)
    listed = len(tables.output) + 2 * len({promise.number for promise in tables.promises})
    lanes = {(placement.loop, placement.queue) for placement in tables.placements}
    state = max(270, 18 * max(lines, listed) + 60)
    return min(130 + state + 80 + 24 * len(lanes), MAX_CELL_HEIGHT_PX)


def _steps(recording: Recording, start: int, stop: int | None, limit: int) -> tuple[int, int]:
    """The first step and how many to show. `start` and `stop` work as in a slice."""
    steps = range(recording.step_count)[start:stop]
    if recording.step_count and not steps:
        raise ValueError(
            f"start={start} and stop={stop} select none of the {recording.step_count:,} steps"
        )
    return steps.start, min(len(steps), limit)


def picture(trace: BaseTrace, start: int, stop: int | None) -> str:
    recording = Recording(without_folders(trace))
    limit = MAX_PICTURE_STEPS if stop is None else MAX_CELL_STEPS
    window = open_window(recording, *_steps(recording, start, stop, limit), MAX_CELL_ROWS)
    return draw_svg(window, limit)


@contextmanager
def _without_collections() -> Iterator[None]:
    """The tables are up to a million objects with no cycles, which the collector scans in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collections()
def full_page(trace: BaseTrace, start: int, stop: int | None) -> str:
    recording = Recording(without_folders(trace))
    window = open_window(recording, *_steps(recording, start, stop, MAX_PAGE_STEPS), MAX_PAGE_ROWS)
    return _page(page_model(window, MAX_PAGE_ROWS))


class Player:
    """A notebook output of bounded size: the player, with a picture and a table behind it."""

    def __init__(self, trace: BaseTrace, start: int, stop: int | None) -> None:
        self._recording = Recording(without_folders(trace))
        self._start, self._count = _steps(self._recording, start, stop, MAX_CELL_STEPS)

    def __repr__(self) -> str:
        return table(self._recording.trace, MAX_CELL_TABLE_ROWS)

    def _frame_and_picture(self) -> tuple[str, str]:
        count, max_rows = self._count, MAX_CELL_ROWS
        while True:
            window = open_window(self._recording, self._start, count, max_rows)
            model = page_model(window, max_rows)
            page = _page(model)
            if len(page) <= MAX_CELL_BYTES or not max_rows:
                break
            count, max_rows = (count + 1) // 2, max_rows // 2
        frame = _FRAME.format(height=_height_px(window, model), page=html.escape(page))
        return frame, draw_svg(window, MAX_PICTURE_STEPS)

    def _repr_html_(self) -> str:
        frame, svg = self._frame_and_picture()
        text = html.escape(repr(self)[:MAX_CELL_TEXT])
        return _HTML.format(frame=frame, picture=_image(svg), table=text)

    def _ipython_display_(self) -> None:
        """Three outputs, of which the first hides the others.

        A sanitized export prints whatever HTML it distrusts as text, pictures included. It leaves
        out a script without a word, and keeps a picture that is an output of its own.
        """
        from IPython.display import display

        frame, svg = self._frame_and_picture()
        markup = json.dumps(frame).replace("<", "\\u003c")
        script = f"(() => {{\n{_asset('cell.js')}showPlayer({markup});\n}})();"
        for output in (
            # An untrusted notebook shows neither a script nor an SVG, and falls back on the HTML.
            {"application/javascript": script, "text/html": _image(svg)},
            {"image/svg+xml": svg},
            {"text/plain": repr(self)},
        ):
            display(output, raw=True)  # type: ignore[no-untyped-call]
