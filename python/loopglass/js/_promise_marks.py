"""The natives of runtime/promise-marks.js. Those that mark say whether any more is recorded."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping

from ..trace.promises import PromiseLog


def natives(log: PromiseLog, sources: Mapping[str, str]) -> dict[str, Callable[..., object]]:
    mentions: dict[int, bool] = {}  # by how many files have been loaded

    def made(key: int, site: int) -> bool:
        log.hear_made((key, site))
        return log.is_on

    def handler(key: int, site: int, role: int, follower: int) -> bool:
        log.hear_handler((key, site, role, follower))
        return log.is_on

    def settled(key: int, is_rejected: bool, text: str) -> bool:
        log.settled(key, is_rejected, json.loads(text))
        return log.is_on

    def mentions_proxy() -> bool:
        if len(sources) not in mentions:
            mentions[len(sources)] = any("Proxy" in text for text in sources.values())
        return mentions[len(sources)]

    return {
        "markMade": made,
        "markHandler": handler,
        "markSettled": settled,
        "mentionsProxy": mentions_proxy,
    }
