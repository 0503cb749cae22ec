import json
import subprocess
import sys
from collections import Counter

import pytest

import loopglass as lg
from tests.trace.programs import node_trace, page_trace


def readable(texts):
    return [text.replace("\ud800", "?") for text in texts]


def perfetto_events(trace):
    return json.loads(trace.to_perfetto())["traceEvents"]


def slices(events, pid):
    """Each with its depth and its length in microseconds, in the order begun."""
    found, stack = [], []
    for event in events:
        if event["pid"] == pid and event["ph"] == "B":
            stack.append(event | {"depth": len(stack)})
            found.append(stack[-1])
        elif event["pid"] == pid and event["ph"] == "E":
            begun = stack.pop()
            begun["length"] = event["ts"] - begun["ts"]
    assert not stack
    return found


def test_perfetto_has_steps_with_their_calls_inside():
    trace = node_trace()
    found = slices(perfetto_events(trace), 1)
    steps = [one for one in found if one["depth"] == 0]
    assert [step["name"] for step in steps] == readable(trace.order)
    assert [step["args"]["why"] for step in steps] == [step.why for step in trace.steps]
    for shown, step in zip(steps, trace.steps, strict=True):
        assert 0 <= shown["ts"] / 1000 - step.started_at < 0.2
    assert all(one["length"] > 0 for one in found)
    (helper,) = (one for one in found if one["name"] == "helper")
    assert (helper["depth"], round(helper["length"] / 1000)) == (1, 3)


def test_perfetto_has_output_causes_waits_workers_and_frames():
    trace = node_trace()
    events = perfetto_events(trace)
    said = [event["name"] for event in events if event["ph"] == "i"]
    assert sorted(said) == sorted([*readable(trace.output), "ValueError: on purpose"])
    assert "🙂" in trace.to_perfetto() and "\\ud" not in trace.to_perfetto()
    counts = Counter(event["ph"] for event in events if event["pid"] == 1)
    assert counts["s"] == counts["f"] == sum(step.parent is not None for step in trace.steps)
    assert counts["b"] == counts["e"] == len(trace.steps)
    assert [one["name"] for one in slices(events, 2) if not one["depth"]] == trace.workers[0].order
    assert "frame" in [
        event["name"] for event in perfetto_events(page_trace()) if event["ph"] == "X"
    ]


def test_perfetto_writes_a_file(tmp_path):
    assert page_trace().to_perfetto(tmp_path / "out.json") == (tmp_path / "out.json").read_text(
        "utf-8"
    )


@pytest.mark.parametrize("make", [node_trace, page_trace])
def test_the_dataframe_has_a_row_for_each_step(make):
    pytest.importorskip("pandas")
    trace = make()
    rows = trace.to_dataframe().reset_index().to_dict("records")
    for row, step in zip(rows, trace.steps, strict=True):
        fields = step._asdict()
        assert row.pop("step") == fields.pop("index")
        place = row.pop("file"), row.pop("line")
        assert place == fields.pop("location") or (step.location is None and place[1] is None)
        assert row.pop("waited") == pytest.approx(step.started_at - step.ready_at)
        assert row.pop("duration") == pytest.approx(step.ended_at - step.started_at)
        assert row == fields


def test_an_empty_dataframe_has_its_columns():
    pytest.importorskip("pandas")
    with lg.Loop(trace=True) as loop:
        assert loop.trace.to_dataframe().shape == (0, 17)


def test_without_pandas_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        page_trace().to_dataframe()


MILLION = """
import loopglass as lg
def main(loop):
    def again(left):
        if left:
            loop.set_immediate(again, left - 1)
    again(999_999)
trace = lg.simulate(main)
print(trace.steps[-1].index, trace.dropped_steps, len(str(trace).splitlines()))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_steps_record_in_under_250_mb():
    *facts, peak_kib = subprocess.check_output([sys.executable, "-c", MILLION], text=True).split()
    assert facts[:2] == ["999999", "0"]
    assert int(facts[2]) < 1100
    assert int(peak_kib) * 1024 < 250e6


def test_a_full_recording_says_what_it_dropped():
    with lg.Loop(trace=True, max_events=100) as loop:
        for _ in range(60):
            loop.queue_microtask(len, "")
        loop.run()
    trace = loop.trace
    assert (len(trace.steps), trace.dropped_steps) == (20, 40)
    assert "40 later steps are not in it" in str(trace)
