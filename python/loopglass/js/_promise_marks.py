"""The natives of runtime/promise-marks.js. Those that mark give 0 once no more is recorded."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import partial

from ..binding import lib
from ..trace.watch import Watcher


def natives(watcher: Watcher, sources: Mapping[str, str]) -> dict[str, Callable[..., object]]:
    mark = partial(lib.lgpy_mark_promise, watcher.core)
    mentions: dict[int, bool] = {}  # by how many files have been loaded

    def settled(number: int, is_rejected: bool, text: str) -> object:
        code = lib.LG_MARK_REJECTED if is_rejected else lib.LG_MARK_FULFILLED
        return mark(code, number, watcher.site_of_text(json.loads(text)), 0, 0)

    def mentions_proxy() -> bool:
        if len(sources) not in mentions:
            mentions[len(sources)] = any("Proxy" in text for text in sources.values())
        return mentions[len(sources)]

    return {
        "markMade": lambda site: mark(lib.LG_MARK_PROMISE, 0, site, 0, 0),
        "markHandler": partial(mark, lib.LG_MARK_HANDLER),
        "markSettled": settled,
        "mentionsProxy": mentions_proxy,
    }
