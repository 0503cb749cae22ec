"""A trace in the Trace Event JSON format, which Perfetto and chrome://tracing open."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache

from ..binding import lib
from .events import LAYOUT, NS_PER_MS, PHASES, QUEUES, REASONS, ROLES
from .failures import error_text
from .sentences import sentence
from .trace import BaseTrace

# On the virtual clock code takes no time, and would be invisible. So each event is put this
# long after the one before, less in a long trace, so that none moves by much over a millisecond.
_SPACING_NS = 1000
_STEPS_TRACK, _FRAMES_TRACK = 1, 2
_json = json.JSONEncoder(ensure_ascii=False).encode


def _text(text: str) -> str:
    """Perfetto refuses escaped surrogates, even the pair for an emoji."""
    return _json(text.encode(errors="replace").decode())


class _Loop:
    """One loop is one process. Events are written as text, which is several times faster."""

    def __init__(self, trace: BaseTrace, number: int) -> None:
        self._trace, self._pid = trace, number + 1
        self._track = f'"pid":{self._pid},"tid":{_STEPS_TRACK}'
        self._flows = number << 32
        self._job = cache(self._job_of)
        self._function = cache(self._function_of)
        self._reason = cache(self._reason_of)

    def _job_of(self, number: int, role: int) -> tuple[str, str]:
        site = self._trace.sites[number]
        return _text(site.label(ROLES[role])), _text(str(site.location or ""))

    def _function_of(self, number: int) -> str:
        site = self._trace.sites[number]
        where = _text(str(site.location or ""))
        return f'"cat":"call","name":{_text(site.label("call"))},"args":{{"defined at":{where}}}'

    def _reason_of(self, queue: int, phase: int, reason: int, role: int, by_chance: bool) -> str:
        why = sentence(REASONS[reason], ROLES[role], by_chance)
        return f'"queue":"{QUEUES[queue]}","phase":"{PHASES[phase]}","why":{_text(why)}'

    def _names(self) -> Iterator[str]:
        trace, pid = self._trace, self._pid
        names = [("process", 0, f"{trace.name} ({trace.host}, {trace.clock} clock)")]
        names += [("thread", _STEPS_TRACK, "steps"), ("thread", _FRAMES_TRACK, "frames")]
        for what, tid, name in names[: 3 if trace.traits.has_page else 2]:
            place = f'"pid":{pid},"tid":{tid}'
            yield f'{{"ph":"M","name":"{what}_name",{place},"args":{{"name":{_text(name)}}}}}'

    def _flow(self, end: str, number: int, at: str) -> str:
        flow = f'"cat":"cause","name":"scheduled","id":{self._flows + number},"bp":"e"'
        return f'{{"ph":"{end}",{flow},{at}}}'

    def _wait(self, number: int, queue: int, label: str, since: str, until: str) -> str:
        wait = f'"cat":"queue","name":"{QUEUES[queue]} queue","id2":{{"local":"{number:#x}"}}'
        begin = f'{{"ph":"b",{wait},{since},"args":{{"label":{label}}}}}'
        return f'{begin},\n{{"ph":"e",{wait},{until}}}'

    def _frame(self, began_ns: int, shown_ns: int, dropped: int) -> str:
        return (
            f'{{"ph":"X","name":"frame","pid":{self._pid},"tid":{_FRAMES_TRACK},'
            f'"ts":{began_ns / 1000},"dur":{max(shown_ns - began_ns, _SPACING_NS) / 1000},'
            f'"args":{{"dropped before it":{dropped}}}}}'
        )

    def _said(self, code: int, index: int, at: str) -> str:
        is_error = code == lib.LG_MARK_ERROR
        said = error_text(self._trace.errors[index]) if is_error else self._trace.output[index]
        category = "error" if is_error else "output"
        return f'{{"ph":"i","s":"t","cat":"{category}","name":{_text(said)},{at}}}'

    def events(self) -> Iterator[str]:
        yield from self._names()
        recorded, track = self._trace.events, self._track
        is_virtual = self._trace.clock == "virtual"
        spacing_ns = (
            max(1, min(_SPACING_NS, NS_PER_MS // (len(recorded) or 1))) if is_virtual else 1
        )
        scheduled, begin = lib.LG_EVENT_SCHEDULED, lib.LG_EVENT_BEGIN
        end, mark, line = lib.LG_EVENT_END, lib.LG_EVENT_MARK, lib.LG_MARK_LINE
        pending: dict[int, tuple[int, int, str, bool]] = {}
        shown_ns, depth, at = -spacing_ns, 0, ""
        for index, event in enumerate(LAYOUT.iter_unpack(recorded.data)):
            time_ns, detail, link, group, site, kind, queue, code, reason = event
            shown_ns = time_ns if time_ns > shown_ns + spacing_ns else shown_ns + spacing_ns
            if code == line and kind == mark:
                continue
            at = f'{track},"ts":{shown_ns // 1000}.{shown_ns % 1000:03}'
            if kind == scheduled:
                pending[index] = site, code, at, depth > 0
            elif kind == begin:
                number, role, since, has_parent = pending.pop(link)
                label, where = self._job(number, role)
                why = self._reason(queue, code, reason, role, bool(group))
                yield (
                    f'{{"ph":"B","cat":"step","name":{label},{at},"args":{{"step":{site},{why},'
                    f'"queued at":{where},"started at (ms)":{time_ns / NS_PER_MS}}}}}'
                )
                yield self._wait(link, queue, label, since, at)
                if has_parent:
                    yield f"{self._flow('s', link, since)},\n{self._flow('f', link, at)}"
                depth = 1
            elif kind == end:
                yield from [f'{{"ph":"E",{at}}}'] * depth
                depth = 0
            elif kind == lib.LG_EVENT_CANCELLED:
                del pending[link]
            elif kind == lib.LG_EVENT_FRAME:
                yield self._frame(detail, time_ns, group)
            elif kind != mark:
                continue
            elif code in (lib.LG_MARK_OUTPUT, lib.LG_MARK_ERROR):
                yield self._said(code, site, at)
            elif code == lib.LG_MARK_CALL and depth:
                depth += 1
                yield f'{{"ph":"B",{self._function(site)},{at}}}'
            elif code == lib.LG_MARK_RETURN and depth > 1:
                depth -= 1
                yield f'{{"ph":"E",{at}}}'
        yield from [f'{{"ph":"E",{at}}}'] * depth


def perfetto(trace: BaseTrace) -> str:
    loops = (_Loop(loop, number) for number, loop in enumerate((trace, *trace.workers)))
    events = ",\n".join(event for loop in loops for event in loop.events())
    return f'{{"displayTimeUnit":"ms","traceEvents":[\n{events}\n]}}\n'
