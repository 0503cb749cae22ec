"""Reads `--latency` and `--route` into the keywords of `simulate`."""

from __future__ import annotations

import argparse
import json
import mimetypes
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

_MILLISECONDS = re.compile(r"(\d+(?:\.\d+)?)(?:-(\d+(?:\.\d+)?))?(?:ms)?")


class AddLatency(argparse.Action):
    def __call__(self, _: object, options: Any, text: Any, flag: object = None) -> None:
        name, _, amount = text.rpartition("=")
        if not (match := _MILLISECONDS.fullmatch(amount)):
            raise argparse.ArgumentError(self, f"{text!r} is not like 20, 10-50 or data.txt=20")
        low, high = float(match[1]), float(match[2] or match[1])
        if low > high:
            raise argparse.ArgumentError(self, f"the range {amount} has its ends the wrong way")
        latency, earlier = (low, high) if match[2] else low, options.latency
        if earlier is not None and not (name and isinstance(earlier, dict)):
            raise argparse.ArgumentError(self, "give one for all I/O, or one for each NAME")
        options.latency = {**(earlier or {}), name: latency} if name else latency


class AddRoute(argparse.Action):
    def __call__(self, _: object, options: Any, words: Any, flag: object = None) -> None:
        url, answer = words
        options.routes = {**(options.routes or {}), url: self._answer(answer)}

    def _answer(self, text: str) -> object:
        if re.fullmatch(r"[2-5]\d\d", text):
            return int(text)
        if text.startswith("@"):
            try:
                body = Path(text[1:]).read_bytes()
            except OSError as error:
                fault = f"can't read {text[1:]}: {error.strerror}"
                raise argparse.ArgumentError(self, fault) from None
            kind = mimetypes.guess_type(text)[0] or "application/octet-stream"
            return 200, body, {"content-type": kind}
        with suppress(ValueError):
            if isinstance(json.loads(text), dict | list):
                return 200, text, {"content-type": "application/json"}
        return text
