"""The tables that the player and the picture are drawn from.

A *moment* is one position of the player: the loop picks a step, runs a line, sleeps, draws a
frame or stops. `first` and `last` are moments, both included. Times are nanoseconds, and -1
means "none".
"""

from __future__ import annotations

from dataclasses import dataclass, field

PICK, RUN, SLEEP, DRAW, END = range(5)


@dataclass(slots=True)
class Moment:
    kind: int
    loop: int
    job: int
    time: int  # when it starts
    clock: int  # what the clock shows once its line has run
    call: int = -1  # the innermost call in progress
    line: int = 0


@dataclass(slots=True)
class Job:
    """A callback that was scheduled, whether or not it ran."""

    loop: int
    label: str
    role: str
    queue: str
    parent: int
    source: str
    line: int
    package: str = ""  # the npm package that `source` belongs to
    step: int = -1
    phase: str = ""
    why: str = ""
    badge: str = ""
    first: int = -1
    last: int = -1
    started_at: int = -1
    ended_at: int = -1


@dataclass(slots=True)
class Placement:
    """A job is in one queue, or in `waiting`, from moment `first` to moment `last`."""

    loop: int
    job: int
    queue: str
    group: int  # the core's rank inside the queue
    due: int
    first: int
    since: int
    last: int = -1
    until: int = -1


@dataclass(slots=True)
class Crowd:
    """A change in how many of a queue's jobs are only counted, to keep the page small."""

    loop: int
    queue: str
    first: int
    last: int
    size: int


@dataclass(slots=True)
class Rank:
    """A job's position at a moment when its queue is not in the order of the placements."""

    moment: int
    job: int


@dataclass(slots=True)
class Call:
    job: int
    name: str
    source: str
    parent: int
    caller_line: int
    depth: int
    first: int
    since: int
    last: int = -1
    until: int = -1


@dataclass(slots=True)
class Line:
    """A printed line or a piece of one, or an uncaught error."""

    moment: int
    origin: int  # the moment to go to: for an error, that of its throw
    text: str
    is_error: bool = False
    continues: bool = False  # it joins the last line that its loop printed


@dataclass(slots=True)
class Sleep:
    """How long a loop sleeps. Among other loops' moments, that can't be read off the clock."""

    moment: int
    since: int
    until: int


@dataclass(slots=True)
class Promise:
    """A promise or a task, for as long as it stays the same. Number 0: they are not recorded."""

    loop: int
    number: int
    name: str
    state: str
    value: str
    source: str
    line: int
    is_over: bool
    first: int
    last: int = -1
    job: int = -1  # for a task that is ready: the step in which it goes on


@dataclass(slots=True)
class Handler:
    """It waits for the promise with the number `promise`, and will settle `follower`, if not 0."""

    loop: int
    promise: int
    follower: int
    label: str
    source: str
    line: int
    first: int
    last: int


@dataclass(slots=True)
class Span:
    """A stretch of time with a lane of its own, such as a frame or a long task."""

    loop: int
    lane: str
    label: str
    is_warning: bool
    first: int
    since: int
    last: int
    until: int


@dataclass(slots=True)
class Message:
    """Sent between loops at `moment`, by the job `sender`; `receiver` delivers it."""

    sender: int
    receiver: int
    moment: int
    sent_at: int


@dataclass(slots=True)
class Tables:
    moments: list[Moment] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)  # each queue's are in run order
    crowds: list[Crowd] = field(default_factory=list)
    ranks: list[Rank] = field(default_factory=list)  # by moment, then in run order
    calls: list[Call] = field(default_factory=list)
    output: list[Line] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    sleeps: list[Sleep] = field(default_factory=list)
    promises: list[Promise] = field(default_factory=list)
    handlers: list[Handler] = field(default_factory=list)
