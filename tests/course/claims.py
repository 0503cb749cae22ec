"""What each lesson says that its cells show. These run in the kernel, after the notebook.

`value` and `printed` are each cell's value and printed lines, by its id. `names` are the globals.
"""

import os
import sys


def stack_lesson(value, printed, names):
    calls = [(call.name, call.depth) for call in value["nested"].calls_of(0)]
    assert calls == [("script", 0), ("report", 1), *[("square", 2), ("multiply", 3)] * 2]
    assert value["stacks"].output == ["inner < outer", "inner < later"]
    assert value["overflow"][0].startswith("overflow: maximum recursion depth")
    assert value["set-first"].output == ["one", "two", "timer"]
    assert value["letters"].output == ["B at 0", "E at 500", "A at 500", "D at 500", "C at 500"]


def timers_lesson(value, printed, names):
    assert value["shared"].output == ["4"] * 5
    assert value["fixes"] == [f"{fix} {n}" for fix in ("argument", "closure") for n in range(5)]
    assert value["var-let"].output == ["var 5"] * 5 + [f"let {n}" for n in range(5)]
    count = [f"{n} at {n * 1000}" for n in range(6)] + ["done at 5000"]
    assert printed["counts"] == [str(count)] * 2
    assert value["drift"] == {
        "Chromium": ["200", "650", "800", "1000"],
        "Node": ["200", "650", "850", "1050"],
    }
    assert names["runs"]["self-scheduling"].output == ["200", "850", "1050", "1250"]
    assert printed["clamp"] == ["browser  0 0 0 0 0 0 4 8 12 16", "node     1 2 3 4 5 6 7 8 9 10"]


def microtasks_lesson(value, printed, names):
    assert value["classic"].output == ["executor", "script", "promise 1", "promise 2", "timeout"]
    assert "microtask queue is emptied before" in printed["why"][-1]
    assert "(cell:4)" in printed["starvation"][0]
    assert value["ticks"].output == [
        *("tick 1", "  returned a value"),
        *("tick 2", "  awaited a promise"),
        *("tick 3", "  returned a promise"),
        "tick 4",
    ]
    assert value["next-tick"].output == [
        *("microtask from a microtask", "next_tick from a microtask"),
        *("next_tick from a timer", "microtask from a timer"),
    ]
    microtasks, ticks = filter(None, printed["starvation"])
    assert "microtask queue. It starves timer" in microtasks
    assert "next_tick queue. It starves timer" in ticks
    assert value["clicks"].output == [
        *("listener", "  microtask", "  changes seen: 1") * 2,
        *("-- button.click()", "listener", "listener", "click() returned"),
        *("  microtask", "  changes seen: 2", "  microtask"),
    ]
    assert value["priorities"] == ["click", "user-blocking", "timer", "background"]
    between, after = ["timer 1", "microtask", "timer 2"], ["timer 1", "timer 2", "microtask"]
    assert list(value["engines"].outputs.values()) == [between, after, between, between]
    assert value["own-rules"] == after


def await_lesson(value, printed, names):
    poem = ["Round and round it goes"]
    assert value["callbacks"] == value["chain"] == value["await"].output == poem
    queues = value["await"].queues_after(0)
    assert [name for name in queues if queues[name]] == ["waiting"]
    durations = {name: round(trace.ended_at) for name, trace in names["runs"].items()}
    assert durations == {"in_sequence": 100 + 300 + 200, "together": 300}
    assert value["alert"] == {1000: ["poem", "timer"], 3000: ["timer", "poem"]}


def node_lesson(value, printed, names):
    phases = ["file in poll", "immediate in check", "closed in close", "timeout in timers"]
    assert value["phases"].output == phases
    race, no_race = value["race"], value["no-race"]
    assert sorted(outcome.output for outcome in race.outcomes) == [
        ["immediate", "timeout"],
        ["timeout", "immediate"],
    ]
    assert [outcome.output for outcome in no_race.outcomes] == [["immediate", "timeout"]]
    assert no_race.complete
    assert value["cost"].output == ["script", "timeout", "immediate"]
    assert "HostError: set_immediate" in printed["no-immediate"][0]
    assert value["pool"].output == ["100"] * 4 + ["200"] * 2
    assert [round(row["duration"]) for row in names["sizes"]] == [600, 300, 200, 200, 200, 100, 100]
    whole, streamed = names["reads"].values()
    assert whole.output == ["65536 lines, holding 1024 KiB"]
    assert streamed.output == ["65536 lines, holding 64 KiB"]
    assert streamed.stats.timer_lateness.max < 5 < 50 < whole.stats.timer_lateness.max


def page_lesson(value, printed, names):
    assert value["blocked"].output == ["click at 80", "frame at 80 shows Done"]
    assert value["real-page"].output == ["save at 100", "cancel at 300"]
    at_once, per_microtask, per_task = (trace.stats for trace in names["runs"].values())
    for frozen in (at_once, per_microtask):
        assert frozen.frames_drawn == 1
        assert frozen.long_tasks
        assert max(click.delay for click in frozen.input_delays) > 1000
    assert per_task.frames_drawn > 60
    assert not per_task.long_tasks
    assert max(click.delay for click in per_task.input_delays) < 16
    assert per_task.duration > at_once.duration
    rows = {row["chunk"]: row for row in names["chunks"]}
    assert rows[1000]["frames dropped"] == 2 < rows[10_000]["frames dropped"]
    assert rows[100]["total time (ms)"] > 3 * rows[1000]["total time (ms)"]
    assert value["unresponsive"] == {"microtask": 15_000, "task": None}


def workers_lesson(value, printed, names):
    assert value["on-main"] == ["π is 3.142", *["tick 450"] * 4, "tick 500"]
    on_time = [f"tick {at}" for at in (100, 200, 300, 400)]
    assert value["in-worker"].output == [*on_time, "π is 3.142", "tick 500"]
    assert value["copies"] == ["""reply: ['sent', "worker's"]""", """mine:  ['sent', "parent's"]"""]
    assert value["copies-js"].output == ["""[ 'sent', "worker's" ] [ 'sent', "parent's" ]"""]
    if sys.platform == "win32":
        assert "cluster() needs worker processes" in str(sys.last_value)
        return
    pids = {int(reply) for reply in value["cluster"]}
    assert len(pids) == (3 if sys.platform == "linux" else 1)
    assert os.getpid() not in pids


def races_lesson(value, printed, names):
    in_order = ["results for ca", "results for cat"]
    assert value["lucky"] == in_order
    assert [outcome.output for outcome in value["outcomes"].outcomes] == [in_order, in_order[::-1]]
    assert value["replay"].output == in_order[::-1]
    assert value["fixed"].complete
    assert value["fixed"].failure is None
    assert value["gaps"] == {50: True, 100: True, 150: True, 200: False, 300: False}


def asyncio_lesson(value, printed, names):
    starts, ends = ["a starts", "b starts"], ["a ends", "b ends", "main ends"]
    assert value["in-js"].output == [*starts, "main waits", *ends, "timer"]
    assert value["in-asyncio"].output == ["main waits", *starts, "timer", *ends]
    assert value["no-pause"] == ["a1", "a2", "b1", "b2"]
