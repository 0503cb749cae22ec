"""Makes the player's tables from a stretch of one loop's recorded events."""

from __future__ import annotations

from collections import defaultdict

from ..binding import lib
from ..trace.events import PHASES, QUEUES, ROLES, Event
from ..trace.failures import error_text
from ..trace.steps import SLOW_NS
from .names import Name, is_own_call, shortened
from .recording import Recording
from .rows import DRAW, END, PICK, RUN, SLEEP, Call, Job, Line, Moment, Placement, Sleep, Tables

# A shorter gap between steps is the cost of a turn, not a sleep.
_SLEEP_NS = 500_000
_CALL, _LINE, _RETURN = _STACK_MARKS = lib.LG_MARK_CALL, lib.LG_MARK_LINE, lib.LG_MARK_RETURN
_OUTPUT, _TEXT, _SENT = lib.LG_MARK_OUTPUT, lib.LG_MARK_TEXT, lib.LG_EVENT_SENT


class Walk:
    """Follows the events of these steps and fills `tables`.

    A moment shows a line with its effects already applied. Only the first `max_rows` lines of
    source, lines of output and jobs that remain out of sight get rows; the later ones are counted.
    """

    def __init__(self, recording: Recording, loop: int, steps: range, max_rows: int) -> None:
        self.tables = Tables()
        self.first_event, self.end_event = recording.events_of(steps)
        # (queue, due, moment) -> by how many the jobs with no row change then
        self.unnamed: defaultdict[tuple[int, int, int], int] = defaultdict(int)
        self.job_of_event: dict[int, int] = {}  # for SCHEDULED and BEGIN events
        self.moment_of_event: list[int] = []  # counted from first_event
        # Each switch to this loop: its number among all loops' switches, and the first moment.
        self.switches = [(recording.switches_before(self.first_event), 0)]
        self.lines_left_out = 0
        self.rejection_lines: list[tuple[Line, int]] = []  # each with its index in the errors
        self.is_stack_cut = False
        self.recording, self.loop = recording, loop
        self._moments, self._jobs = self.tables.moments, self.tables.jobs
        self.max_rows = self._stack_rows_left = max_rows
        self._job_rows_left = 0
        self._in_sight = recording.jobs_in_sight(steps, max_rows // 10)
        self._readied: dict[int, Event] = {}  # for jobs with no row
        self._open_placements: dict[int, Placement] = {}
        self._names: list[Name] = []  # of each job
        self._written = recording.written_before(self.first_event)  # of an unfinished line
        self._is_line_shown = False
        self._running = -1
        self._frames: list[list[int]] = []  # each a call and the line that it has reached
        self._is_moment_over = True  # the next effect needs a moment of its own
        self._idle_since: int | None = None
        self._walk()
        self.tables.sleeps = [
            Sleep(index, moment.time, self._moments[index + 1].time)
            for index, moment in enumerate(self._moments)
            if moment.kind == SLEEP
        ]

    def moment_of(self, event: int) -> int:
        """The first moment at which the event has happened; -1 if that was before these steps."""
        index = event - self.first_event
        if index >= len(self.moment_of_event):
            return len(self._moments) - 1
        return self.moment_of_event[index] if index >= 0 else -1

    def moment_of_throw(self, event: int) -> int:
        """For a mark of an error: the last line of the function that has just ended, if one has."""
        for index in range(event - 1, self.first_event - 1, -1):
            before = self.recording.events[index]
            if before.kind == lib.LG_EVENT_MARK and before.code == _RETURN:
                return self.moment_of(index)
            if before.kind != lib.LG_EVENT_SCHEDULED:
                break
        return self.moment_of(event)

    def _walk(self) -> None:
        recording, end_event = self.recording, self.end_event
        handlers = {
            lib.LG_EVENT_SCHEDULED: self._scheduled,
            lib.LG_EVENT_READY: self._ready,
            lib.LG_EVENT_CANCELLED: self._withdraw,
            lib.LG_EVENT_BEGIN: self._begin,
            lib.LG_EVENT_END: self._end,
            lib.LG_EVENT_MARK: self._mark,
            lib.LG_EVENT_FRAME: self._frame,
            lib.LG_EVENT_TURN: self._switch,
        }
        for index in recording.pending_before(self.first_event):
            event = recording.events[index]
            handlers[event.kind](index, event)
        self._job_rows_left = self.max_rows
        moments, note = self._moments, self.moment_of_event.append
        events = recording.events_between(self.first_event, end_event)
        for index, event in enumerate(events, self.first_event):
            if handler := handlers.get(event.kind):
                handler(index, event)
            elif self._running < 0 or event.kind == _SENT:
                self._moment_showing(event)
            note(len(moments) - (self._running >= 0))
        now = recording.time_before(end_event)
        if self._running >= 0:
            self._finish_step(now)
        moments.append(Moment(END, self.loop, -1, now, now))
        for placement in self._open_placements.values():
            placement.last, placement.until = len(moments) - 1, now

    def _add_moment(self, now: int) -> None:
        previous = self._moments[-1]
        previous.clock = now if previous.kind == RUN else previous.clock
        call, line = self._frames[-1] if self._frames else (-1, 0)
        self._moments.append(Moment(RUN, self.loop, self._running, now, now, call, line))
        self._is_moment_over = False

    def _moment_showing(self, event: Event) -> int:
        """The first moment at which the event has happened."""
        if self._running >= 0:
            if self._is_moment_over:
                self._add_moment(event.time_ns)
            return len(self._moments) - 1
        since = self._idle_since
        if since is not None and event.time_ns - since >= _SLEEP_NS:
            self._moments.append(Moment(SLEEP, self.loop, -1, since, since))
            self._idle_since = None
        return len(self._moments)

    def _enter(self, job: int, event: Event, due: int, moment: int) -> None:
        queue = QUEUES[event.queue]
        placement = Placement(self.loop, job, queue, event.group, due, moment, event.time_ns)
        self._jobs[job].queue = queue
        self._open_placements[job] = placement
        self.tables.placements.append(placement)

    def _leave(self, job: int, last: int, now: int) -> None:
        placement = self._open_placements.pop(job)
        placement.last, placement.until = last, now

    def _scheduled(self, index: int, event: Event) -> None:
        if index not in self._in_sight:
            if not self._job_rows_left:
                self.unnamed[event.queue, event.detail, self._moment_showing(event)] += 1
                return
            self._job_rows_left -= 1
        name = self.recording.names.of_job(event.site, event.code, event.queue)
        label, source, line, package, _ = name
        self._names.append(name)
        job = self.job_of_event[index] = len(self._jobs)
        parent = self.job_of_event.get(event.id, -1)
        role = ROLES[event.code]
        self._jobs.append(Job(self.loop, label, role, "", parent, source, line, package))
        self._enter(job, event, event.detail, self._moment_showing(event))

    def _ready(self, index: int, event: Event) -> None:
        self._withdraw(index, event)
        moment = self._moment_showing(event)
        if event.id in self.job_of_event:
            self._enter(self.job_of_event[event.id], event, -1, moment)
        else:
            self._readied[event.id] = event._replace(detail=-1)
            self.unnamed[event.queue, -1, moment] += 1

    def _withdraw(self, _: int, event: Event) -> None:
        moment = self._moment_showing(event)
        if event.id in self.job_of_event:
            self._leave(self.job_of_event[event.id], moment - 1, event.time_ns)
        else:
            placed = self._readied.pop(event.id, None) or self.recording.events[event.id]
            self.unnamed[placed.queue, placed.detail, moment] -= 1

    def _begin(self, index: int, event: Event) -> None:
        moment = self._moment_showing(event)
        self._running = self.job_of_event[index] = self.job_of_event[event.id]
        self._leave(self._running, moment, event.time_ns)
        self._moments.append(Moment(PICK, self.loop, self._running, event.time_ns, event.time_ns))
        self._is_moment_over = True
        job = self._jobs[self._running]
        job.step, job.first, job.started_at = event.site, moment, event.time_ns
        job.phase = PHASES[event.code]
        job.why, job.badge = self.recording.why_and_badge(event, job.role)

    def _end(self, _: int, event: Event) -> None:
        if event.detail > SLOW_NS and self.recording.trace.clock == "virtual":
            job = self._jobs[self._running]
            slow = f"really took {event.detail / 1e6:,.0f} ms"
            job.badge = f"{job.badge}; {slow}" if job.badge else slow
        self._finish_step(event.time_ns)

    def _finish_step(self, now: int) -> None:
        job = self._jobs[self._running]
        if self._moments[-1].kind == PICK:
            self._add_moment(job.started_at)
        while self._frames:
            self._return(now)
        self._moments[-1].clock = now
        job.last, job.ended_at = len(self._moments) - 1, now
        self._running, self._idle_since = -1, now

    def _switch(self, _: int, event: Event) -> None:
        """Other loops have run, while this one slept or blocked."""
        if self._running < 0:
            self._moment_showing(event)
        elif self._moments[-1].kind == PICK:
            self._add_moment(self._moments[-1].time)
        self._is_moment_over = True
        self.switches.append((event.detail, len(self._moments)))

    def _frame(self, _: int, event: Event) -> None:
        drawing_from = event.time_ns - event.site * 1000
        self._moment_showing(event._replace(time_ns=drawing_from))
        self._moments.append(Moment(DRAW, self.loop, -1, drawing_from, event.time_ns))
        self._idle_since = event.time_ns

    def _mark(self, index: int, event: Event) -> None:
        if event.code in _STACK_MARKS:
            self._stack(event)
        elif event.code in (_OUTPUT, _TEXT):
            self._print(index, event)
        elif event.code == lib.LG_MARK_ERROR:
            self._error(index, event)
        elif self._running >= 0:
            self._moment_showing(event)

    def _stack(self, event: Event) -> None:
        if self._running < 0 or self.is_stack_cut:
            return
        if self._stack_rows_left <= 0:
            self.is_stack_cut = True
            while self._frames:
                self._return(event.time_ns)
            self._is_moment_over = True
        elif event.code == _CALL:
            self._call(event)
        elif event.code == _LINE and self._frames:
            self._line(event)
        elif event.code == _RETURN and self._frames:
            self._return(event.time_ns)

    def _add_line(self, event: Event, text: str) -> Line | None:
        # What is said between steps, such as an uncaught error, belongs to the step before.
        is_between = self._running < 0 and self._moments
        moment = len(self._moments) - 1 if is_between else self._moment_showing(event)
        if len(self.tables.output) >= self.max_rows:
            self.lines_left_out += event.code != _TEXT
            return None
        self.tables.output.append(line := Line(moment, moment, shortened(text)))
        return line

    def _print(self, index: int, event: Event) -> None:
        is_piece, continues = event.code == _TEXT, self._is_line_shown
        stop = self._written + event.detail if is_piece else None
        recording = self.recording
        whole = recording.line_written_at(index) if is_piece else recording.trace.output[event.site]
        text = whole[self._written * continues : stop]
        self._written, self._is_line_shown = stop or 0, is_piece
        if (text or not continues) and (line := self._add_line(event, text)):
            line.continues = continues

    def _error(self, index: int, event: Event) -> None:
        line = self._add_line(event, error_text(self.recording.trace.errors[event.site]))
        if not line:
            return
        line.is_error = True
        before = self.recording.events[max(index - 1, 0)]
        if self._running >= 0:
            line.origin = self.moment_of_throw(index)
        elif (before.kind, before.code) != (lib.LG_EVENT_END, lib.LG_THROW):
            self.rejection_lines.append((line, event.site))

    def _call(self, event: Event) -> None:
        function = self.recording.names.of_function(event.site)
        name, source, line, _, _ = function
        job = self._names[self._running]
        is_first = not self.tables.calls or self.tables.calls[-1].job != self._running
        if is_first and is_own_call(job, function):
            name = job.text
        parent, caller_line = self._frames[-1] if self._frames else (-1, 0)
        calls, depth, first = self.tables.calls, len(self._frames), len(self._moments)
        self._frames.append([len(calls), line])
        calls.append(
            Call(self._running, name, source, parent, caller_line, depth, first, event.time_ns)
        )
        self._is_moment_over = True
        self._stack_rows_left -= 1

    def _line(self, event: Event) -> None:
        self._frames[-1][1] = event.detail
        self._add_moment(event.time_ns)
        self._stack_rows_left -= 1

    def _return(self, now: int) -> None:
        call = self.tables.calls[self._frames[-1][0]]
        if call.first == len(self._moments):
            self._add_moment(call.since)
        call.last, call.until = len(self._moments) - 1, now
        self._frames.pop()
        # What follows the outermost return, such as the job that an `await` queues, has no line of
        # its own: it belongs to the last one that ran.
        self._is_moment_over = bool(self._frames)
