"""Reads `--latency`, `--route`, `--rule` and `--compare` into the keywords of `simulate`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..binding.hosts import HOSTS
from .program_files import NotAProgram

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


class AddRule(argparse.Action):
    def __call__(self, _: object, options: Any, text: Any, flag: object = None) -> None:
        name, equals, word = text.partition("=")
        if not equals:
            raise argparse.ArgumentError(self, f"{text!r} is not like microtask_budget=100")
        name = name.replace("-", "_")
        value: object = {"true": True, "false": False, "none": None}.get(word.lower(), word)
        if name == "task_order":
            value = word.split(",") if word else []
        elif word.isdecimal():
            value = int(word)
        options.rules = {**(options.rules or {}), name: value}


def host_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not HOSTS.keys() >= set(names):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not like node,node10 (hosts are {', '.join(HOSTS)}; FILE goes first)"
        )
    if len(set(names)) < len(names):
        raise argparse.ArgumentTypeError(f"{text!r} names a host twice: try node,node10")
    return names


def add_world_options(add: Callable[..., object]) -> None:
    """For the command, the cell magic and `grade`. An option that is not given is None."""
    add("--host", choices=HOSTS, help="whose order to follow; by default, the one that it needs")
    add("--until", type=float, metavar="MS", help="stop after this many milliseconds")
    add(
        "--latency",
        action=AddLatency,
        metavar="[NAME=]MS",
        help="how long I/O takes, or that of one file or URL; MS may be a range, as in 10-50",
    )
    add(
        "--route",
        action=AddRoute,
        dest="routes",
        nargs=2,
        metavar=("URL", "ANSWER"),
        help="answer a request with a status, a text or an @FILE",
    )
    add("--no-costs", dest="costs", action="store_false", default=None, help="code takes no time")


def add_run_options(add: Callable[..., object]) -> None:
    """For the command and the cell magic."""
    add_world_options(add)
    add("--max-steps", type=int, metavar="N", help="give up on a simulation after N callbacks")
    add("--timeout", type=float, metavar="SECONDS", help="give up on a step that takes this long")
    add("--click", action="append", metavar="SELECTOR@MS", help='a user\'s click: "#button@100"')
    add("--inline", action="store_true", default=None, help="accept Python's order for coroutines")
    add("--schedule", help="replay this schedule, as exploring prints it")
    add("--seed", type=int, metavar="N", help="pick one of the possible orders at random")
    add("--rule", action=AddRule, dest="rules", metavar="NAME=VALUE", help="change a host's rule")
    add(
        "--compare",
        nargs="?",
        const=[],
        type=host_names,
        metavar="HOST,HOST",
        help="show several hosts side by side; by default, every engine that can run it",
    )


def with_rules(host: Any, rules: dict[str, Any] | None) -> Any:
    if not rules:
        return host
    from ..binding.rules import Rules

    try:
        return Rules(host, **rules)
    except (TypeError, ValueError) as error:
        raise NotAProgram(f"--rule: {error}") from None


def hosts_to_compare(names: list[str], host: Any) -> list[Any] | None:
    """`host` takes part if it has changed rules, or has only one rival. None for the default."""
    if isinstance(host, str):
        return list(dict.fromkeys([host, *names])) if len(names) == 1 else names or None
    return [*(names or [host.host]), host]


class AddRoute(argparse.Action):
    def __call__(self, _: object, options: Any, words: Any, flag: object = None) -> None:
        url, answer = words
        options.routes = {**(options.routes or {}), url: self._answer(answer)}

    def _answer(self, text: str) -> object:
        import json
        import mimetypes
        from pathlib import Path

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
