"""Reads a saved trace. The file may be anybody's, so nothing in it is trusted."""

from __future__ import annotations

import base64
import json
import os
from array import array
from functools import cache
from typing import Any, TypeVar

from .. import __version__
from ..binding import check, enum_names, ffi, lib
from ..binding.hosts import HOSTS
from ..binding.rules import Rules
from ..errors import TraceFileError
from .events import COLUMNS, LAYOUT, PHASES, QUEUES, REASONS, ROLES, Events, column
from .failures import RecordedError
from .saving import FORMAT, VERSION
from .sites import Location, Site, Sites
from .table import printable
from .trace import AnyTrace, BaseTrace

_T = TypeVar("_T")
_ENUMS = enum_names("lg_event_kind"), QUEUES, PHASES, ROLES, REASONS, enum_names("lg_mark")
_own_rules = cache(Rules)  # only to compare with: a trace gets Rules of its own
_MAX_NUMBER = 2**63 - 1
_MAX_LINE = 2**31 - 1
_KINDS = {
    str: "a string",
    int: "a whole number",
    list: "a list",
    dict: "an object",
    bytearray: "a block of events",
}


class _Damage(Exception):
    """Says what is wrong, to follow "is damaged:"."""


def _packed(members: dict[str, Any]) -> object:
    """Turns a block of events into bytes as soon as it has been parsed."""
    if not isinstance(members.get("time_ns"), list):
        return members
    try:
        block = bytearray(len(members["time_ns"]) * LAYOUT.size)
        for name, code in COLUMNS.items() if block else ():
            column(block, name)[:] = array(code, members[name])
    except (KeyError, TypeError, ValueError, OverflowError):
        return members
    return block


def _a(kind: type[_T], value: object, what: str, most: int = _MAX_NUMBER) -> _T:
    if type(value) is not kind:
        raise _Damage(f"{what} should be {_KINDS[kind]}")
    if isinstance(value, int) and not 0 <= value <= most:
        raise _Damage(f"{what} is out of range")
    return value


def _text_or_none(value: object, what: str) -> str | None:
    return None if value is None else _a(str, value, what)


def _list_of(kind: type[_T], loop: dict[str, Any], name: str) -> list[_T]:
    what = f'each item of "{name}"'
    return [_a(kind, item, what) for item in _a(list, loop.get(name), f'"{name}"')]


def _texts_by_name(loop: dict[str, Any], name: str) -> dict[str, str]:
    members = _a(dict, loop.get(name), f'"{name}"')
    return {key: _a(str, text, f'each value of "{name}"') for key, text in members.items()}


def _one_of(loop: dict[str, Any], name: str, allowed: tuple[str, ...]) -> str:
    if loop.get(name) not in allowed:
        raise _Damage(f'"{name}" should be {" or ".join(allowed)}')
    return str(loop[name])


def _rules(loop: dict[str, Any]) -> Rules | str:
    """A file of version 1 has none, and ran under its host's own."""
    host = _one_of(loop, "host", tuple(HOSTS))
    values = _a(dict, loop.get("rules", {}), '"rules"')
    try:
        return host if values == _own_rules(host).values else Rules(host, **values)
    except (TypeError, ValueError) as error:
        raise _Damage(f'in "rules", {printable(str(error), 200)}') from None


def _site(row: list[Any]) -> Site:
    if len(row) != 4:
        raise _Damage("a site should have four items")
    name, rejection_name, file = (_text_or_none(text, "a site's name") for text in row[:3])
    line = _a(int, row[3], "a site's line", _MAX_LINE)
    return Site(name, rejection_name, None if file is None else Location(file, line))


def _error(members: dict[str, Any]) -> BaseException:
    name, message = (_a(str, members.get(key), f"an error's {key}") for key in ("type", "message"))
    return RecordedError(name, message)


def _files(loop: dict[str, Any]) -> dict[str, bytes]:
    texts = _texts_by_name(loop, "files")
    try:
        return {path: base64.b64decode(text, validate=True) for path, text in texts.items()}
    except ValueError:
        raise _Damage('each value of "files" should be Base64') from None


def _check_events(trace: BaseTrace) -> None:
    counts = [len(things) for things in (*_ENUMS, trace.sites, trace.output, trace.errors)]
    events = ffi.from_buffer("lg_event[]", trace.events.data)
    sound = check(lib.lg_recording_check(events, len(events), ffi.new("lg_bounds *", counts)))
    if sound < len(events):
        raise _Damage(f"event {sound:,} doesn't fit those before it")


def _loop(loop: dict[str, Any], kind: type[AnyTrace]) -> AnyTrace:
    trace = kind(
        Events(b"".join(_list_of(bytearray, loop, "events"))),
        Sites.of([_site(row) for row in _list_of(list, loop, "sites")]),
        name=_a(str, loop.get("name"), '"name"'),
        host=_rules(loop),
        clock=_one_of(loop, "clock", ("virtual", "real")),
        ended_ns=_a(int, loop.get("ended_ns"), '"ended_ns"'),
        stopped=_text_or_none(loop.get("stopped"), '"stopped"'),
        dropped_steps=_a(int, loop.get("dropped_steps"), '"dropped_steps"'),
        notes=_list_of(str, loop, "notes"),
        output=_list_of(str, loop, "output"),
        errors=[_error(members) for members in _list_of(dict, loop, "errors")],
        sources=_texts_by_name(loop, "sources"),
        files=_files(loop),
    )
    trace.schedule = _a(str, loop.get("schedule"), '"schedule"')
    _check_events(trace)
    return trace


def _trace(document: dict[str, Any], kind: type[AnyTrace]) -> AnyTrace:
    loops = [_loop(loop, kind) for loop in _list_of(dict, document, "loops")]
    if not loops:
        raise _Damage('"loops" is empty')
    loops[0].workers = loops[1:]
    return loops[0]


def _parsed(path: str) -> dict[str, Any]:
    foreign = TraceFileError(f"{path} is not a loopglass trace, such as Trace.save() writes")
    with open(path, "rb") as file:
        start = file.peek(1)[:1024].replace(b"\0", b"")  # UTF-16 is half zeros
        if not start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{"):
            raise foreign
        try:
            document = json.load(file, object_hook=_packed)
        except (ValueError, RecursionError) as error:
            if FORMAT.encode() not in start:
                raise foreign from None
            raise TraceFileError(f"{path} is damaged or cut short: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise foreign
    return document


def load(path: str | os.PathLike[str], kind: type[AnyTrace]) -> AnyTrace:
    path = os.fspath(path)
    document = _parsed(path)
    writer = document.get("written_by")
    writer = printable(writer) if isinstance(writer, str) else "another program"
    ours = f"loopglass {__version__}"
    try:
        version = _a(int, document.get("version"), '"version"')
        if version > VERSION:
            raise TraceFileError(
                f"{path} is in version {version} of the format, written by {writer}; "
                f"{ours} reads up to version {VERSION}, so upgrade it"
            )
        return _trace(document, kind)
    except _Damage as damage:
        doubt = "" if writer == ours else f", or too new (written by {writer}, read by {ours})"
        raise TraceFileError(f"{path} is damaged{doubt}: {damage}") from None
