"""One plain sentence for each reason that the core gives for a step."""

from __future__ import annotations

from functools import lru_cache

_REASONS = {
    "script": "The script runs to its end before any callback",
    "ticks_first": "The next_tick queue is emptied before microtasks and before the loop goes on",
    "microtasks_first": "The microtask queue is emptied before any timer or other task runs",
    "microtasks_continue": (
        "Once microtasks have begun, their queue is emptied before Node goes back to next_tick"
    ),
    "timer_due": "The loop is in the timers phase, and this timer's list was the first to fall due",
    "timer_same_list": (
        "Timers with the same delay share a list, whose due timers all run before the next list"
    ),
    "io_ready": "Its I/O has finished, and the poll phase runs such callbacks in turn",
    "immediate": "The check phase runs the immediates that were set before it began, oldest first",
    "close": "The close phase runs the callbacks of what has been closed, newest first",
    "after_throw": (
        "A callback threw, so Node goes on to this one without first running ticks and microtasks"
    ),
    "uncaught_exception": "An exception wasn't caught, so its listeners are told at once",
    "unhandled_rejection": (
        "The microtasks are done and a rejected promise still has no handler, so it is reported"
    ),
    "rejection_handled": "A promise that was reported as unhandled has now been given a handler",
    "before_exit": "Nothing keeps the loop alive, so before_exit listeners may give it more to do",
    "exit": "The program is ending, and its exit listeners have the last word",
    "message": (
        "In the poll phase Node serves ports in the order they were made, a whole inbox at a time"
    ),
    "task_oldest": "It is the oldest waiting task, and none has a higher priority",
    "task_priority": "It has a higher priority than the other waiting tasks",
    "continuation": "The continuation of a yield goes before the other tasks of its priority",
    "input": "The user's input goes before every other waiting task",
    "same_task": (
        "The event moves on to its next listener once the microtasks are done, "
        "and no other task can cut in"
    ),
    "frame": "A frame runs the animation callbacks that were requested before it began",
    "frame_after_input": "After the user's input, the frame goes before waiting tasks",
    "frame_overdue": "There has been no frame for 100 ms, so this one goes before waiting tasks",
    "ready_oldest": "It is the oldest in the ready queue, and was there when this turn began",
    "ready_io": (
        "Its I/O had finished when this turn began, so it joined the ready queue behind what was "
        "there"
    ),
    "ready_timer": (
        "Its timer was due when this turn began, so it joined the ready queue behind what was "
        "there, and behind finished I/O"
    ),
    "outside_loop": "This code is outside the loop, which runs only while asyncio.run() does",
    "idle": "No task is waiting, so the page is idle",
    "over_budget": "Microtasks have spent their microtask_budget, so the rest wait for this one",
    "no_drain": (
        "Under drain='batch', as in Node 10, microtasks wait until the callbacks that run together "
        "are all done"
    ),
    "timer_batch": (
        "Under timer_batch, as in Firefox, one task runs all the timers that were due when it began"
    ),
    "task_source": "The rule task_order puts tasks from its source before the others",
    "chosen": "It was chosen from the ready entries, ahead of the one that the host would have run",
}
# Steps that the user didn't write need saying what they are.
_ROLES = {
    "pass": "this one only hands an outcome on to the next promise",
    "adopt": "this one makes a promise follow the promise that it was resolved with",
    "thenable": "this one calls the `then` of an object that a promise was resolved with",
    "gather": "this one counts an input of all, all_settled, any or race",
    "restore": "this one brings back the outcome from before a `finally`",
}
_CHANCE = (
    "but it is first by chance, not by rule: "
    "other work falls due at about the same time, and a real engine may run that first"
)


@lru_cache(1024)
def sentence(reason: str, role: str, by_chance: bool, by_speed: str = "") -> str:
    text = _REASONS[reason]
    if by_speed:
        return f"{text}. {by_speed}: speed put it first, not a rule."
    if by_chance:
        return f"{text}; {_CHANCE}."
    return f"{text}; {_ROLES[role]}." if role in _ROLES else f"{text}."
