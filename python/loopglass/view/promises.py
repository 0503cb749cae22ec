"""The rows of the panel of promises, or of asyncio's tasks."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..binding import lib
from ..trace.events import ROLES, Event
from ..trace.failures import error_text
from .names import Name, shortened
from .rows import Handler, Promise
from .walk import Walk

_MARKS = lib.LG_MARK_PROMISE, lib.LG_MARK_FULFILLED, lib.LG_MARK_REJECTED, lib.LG_MARK_HANDLER
_MAKERS = {"fulfilled": "then()", "rejected": "catch()", "finally": "finally()"}
_UNNAMED = "Promise"
_NOT_YET = -2  # a moment before the window is -1


@dataclass
class _Life:
    """One promise. `made` and `settled` are moments."""

    name: str
    source: str
    line: int
    made: int
    is_shown: bool  # The library's own promises are not, unless the program meets them.
    settled: int = _NOT_YET
    state: str = "pending"
    value: str = ""
    thrown_at: int = -1  # the moment at which its reason arose, perhaps in another promise
    leader: _Life | None = None  # the one that it last waited for
    is_handled: bool = False
    handlers: list[tuple[Name, int, _Life | None]] = field(default_factory=list)


class _Lives:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._recording = walk, walk.recording
        self.by_number: dict[int, _Life] = {}
        self.rejected: list[_Life] = []
        self.cut_at = _NOT_YET  # from this moment on, nothing is known
        for index in walk.recording.marks(_MARKS, walk.end_event):
            mark, moment = walk.recording.events[index], walk.moment_of(index)
            life = self.by_number.get(mark.group)
            if not mark.group:
                self.cut_at = moment
                break
            if mark.code == lib.LG_MARK_PROMISE:
                self._made(mark, moment)
            elif life and mark.code == lib.LG_MARK_HANDLER:
                self._handled(life, mark, moment)
            elif life:
                self._settled(life, mark, index)

    def _made(self, mark: Event, moment: int) -> None:
        site = self._recording.trace.sites[mark.site]
        name = f"{shortened(site.name)}()" if site.name else _UNNAMED
        source, line = site.location or ("", 0)
        is_own = bool(source) and not self._recording.names.of_function(mark.site).package
        self.by_number[mark.group] = _Life(name, source, line, moment, is_own)

    def _handled(self, life: _Life, mark: Event, moment: int) -> None:
        role, site = mark.reason, self._recording.trace.sites[mark.site]
        if role == lib.LG_ROLE_FULFILLED and site.name is None:
            role = lib.LG_ROLE_REJECTED if site.rejection_name else lib.LG_ROLE_PASS
        name = self._recording.names.of_job(mark.site, role, lib.LG_QUEUE_MICROTASK)
        is_own = bool(name.source) and not name.package
        life.is_handled = True
        life.is_shown |= is_own
        if follower := self.by_number.get(mark.detail):
            if follower.name == _UNNAMED and role == lib.LG_ROLE_GATHER:
                follower.name = f"{name.text}()"
            elif follower.name == _UNNAMED:
                follower.name = _MAKERS.get(ROLES[role], _UNNAMED)
            follower.leader = life
            follower.is_shown |= is_own
        if life.settled == _NOT_YET:
            life.handlers.append((name, moment, follower))

    def _settled(self, life: _Life, mark: Event, index: int) -> None:
        life.settled = self._walk.moment_of(index)
        life.value = shortened(self._recording.trace.sites[mark.site].name or "")
        life.state = "rejected" if mark.code == lib.LG_MARK_REJECTED else "fulfilled"
        if life.state == "rejected":
            leader = life.leader
            if leader and (leader.state, leader.value) == (life.state, life.value):
                life.thrown_at = leader.thrown_at
            else:
                life.thrown_at = self._walk.moment_of_throw(index)
            self.rejected.append(life)


def _point_errors_at_throws(walk: Walk, rejected: list[_Life]) -> None:
    """A rejection is reported long after its throw. They are reported in order."""
    unhandled = [life for life in rejected if not life.is_handled]
    for line, number in walk.rejection_lines:
        text = error_text(walk.recording.trace.errors[number])
        for place, life in enumerate(unhandled[:100]):
            # The two texts may differ in quotes, in the error's class and in length.
            if life.value.split(": ", 1)[-1].strip("…'\"") in text:
                line.origin = life.thrown_at if life.thrown_at >= 0 else line.origin
                del unhandled[place]
                break


def _add_periods(walk: Walk, row: Promise, last: int) -> None:
    row.first, row.last = max(row.first, 0), last
    if row.first <= row.last:
        walk.tables.promises.append(row)


def _unknown(loop: int, first: int) -> Promise:
    return Promise(loop, 0, "", "", "", "", 0, False, first)


def add_promises(walk: Walk) -> None:
    lives, loop, end = _Lives(walk), walk.loop, len(walk.tables.moments) - 1
    _point_errors_at_throws(walk, lives.rejected)
    if lives.cut_at != _NOT_YET:
        _add_periods(walk, _unknown(loop, lives.cut_at), end)
        end = lives.cut_at - 1
    shown = [life for life in lives.by_number.values() if life.is_shown]
    numbers = {id(life): number for number, life in enumerate(shown, 1)}
    for number, life in enumerate(shown, 1):
        last = end if life.settled == _NOT_YET else life.settled - 1
        row = Promise(
            loop, number, life.name, "pending", "", life.source, life.line, False, life.made
        )
        _add_periods(walk, row, last)
        if life.settled != _NOT_YET:
            over = replace(
                row, state=life.state, value=life.value, is_over=True, first=life.settled
            )
            _add_periods(walk, over, end)
        for name, moment, follower in life.handlers:
            if max(moment, 0) <= last:
                owners = number, numbers.get(id(follower), 0)
                walk.tables.handlers.append(
                    Handler(loop, *owners, name.text, name.source, name.line, max(moment, 0), last)
                )


def add_tasks(walk: Walk) -> None:
    rows: dict[int, Promise] = {}  # the latest of each task
    loop, end = walk.loop, len(walk.tables.moments) - 1
    for index, task in walk.recording.trace.task_changes:
        if index >= walk.end_event:
            break
        moment = walk.moment_of(index)
        if len(walk.tables.promises) + len(rows) >= walk.max_rows:
            _add_periods(walk, _unknown(loop, moment), end)
            end = moment - 1
            break
        if earlier := rows.pop(task.number, None):
            # Only a task's own step can take it on from being ready.
            if earlier.state == "ready" and task.state != "ready" and moment >= 0:
                earlier.job = walk.tables.moments[moment].job
            _add_periods(walk, earlier, moment - 1)
        is_over = task.state not in ("ready", "waiting")
        if moment >= 0 or not is_over:
            awaits = shortened(f"for {task.awaits}") if task.awaits else ""
            words = shortened(task.name), task.state, awaits, *(task.location or ("", 0))
            rows[task.number] = Promise(loop, task.number, *words, is_over, moment)
    for row in rows.values():
        _add_periods(walk, row, end)
    walk.tables.promises.sort(key=lambda row: row.number)
