"""The player's tables, the picture, the sizes of a cell and the command, with no browser."""

import base64
import json
import random
import re
import threading
from collections import Counter
from itertools import accumulate
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import loopglass as lg
from loopglass._native import column
from loopglass.cli import main as command
from loopglass.view.model import open_window
from loopglass.view.recording import Recording
from tests.chromium.programs import BrowserGenerator
from tests.oracle.node_programs import NodeGenerator
from tests.view import programs

GENERATORS = {"node": NodeGenerator, "browser": BrowserGenerator}


def traced(main, **options):
    try:
        return lg.simulate(main, **options)
    except lg.ProgramError as error:
        return error.trace


def shown_queues(tables, moment):
    """As assets/model.js reads them."""
    queues = {}
    for placement in tables.placements:
        if placement.first <= moment <= placement.last:
            queues.setdefault(placement.queue, []).append(placement.job)
    ranked = [rank.job for rank in tables.ranks if rank.moment == moment]
    for jobs in queues.values():
        jobs.sort(key=lambda job: ranked.index(job) if job in ranked else len(ranked))
    return queues


def place_of(job):
    """Its label, unless the views made one up, and its line."""
    return "" if ": " in job.label else job.label, job.line


def check_against_the_core(trace, start):
    tables = open_window(Recording(trace), start, 10_000, 100_000).tables
    ran = [(index, job) for index, job in enumerate(tables.jobs) if job.first >= 0]
    assert sorted(job.step for _, job in ran) == list(range(start, len(trace.steps)))
    for index, job in ran:
        shown = {
            name: [place_of(tables.jobs[other]) for other in jobs if other != index]
            for name, jobs in shown_queues(tables, job.first).items()
        }
        expected = {
            name: [
                (entry.label.replace("<lambda>", ""), (entry.location or (0, 0))[1])
                for entry in entries
            ]
            for name, entries in trace.queues_at(job.step).items()
        }
        for name in shown.keys() | expected.keys():
            assert shown.get(name, []) == expected.get(name, []), (job.step, name)


@pytest.mark.parametrize("host", GENERATORS)
@pytest.mark.parametrize("seed", range(25))
def test_every_step_shows_the_queues_of_the_cores_replay(host, seed):
    trace = traced(GENERATORS[host](seed).program().main(), host=host)
    check_against_the_core(trace, 0)
    check_against_the_core(trace, len(trace.steps) // 2)


@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize("seed", range(10))
def test_overdue_and_cleared_timers_show_in_the_cores_order(host, seed):
    check_against_the_core(lg.simulate(programs.tangled_timers(seed), host=host), 0)


@pytest.mark.parametrize("seed", range(10))
def test_jobs_with_no_row_still_count(seed):
    trace = lg.simulate(programs.tangled_timers(seed))
    tables = open_window(Recording(trace), seed % 2 * 3, 5, 0).tables
    assert tables.crowds
    for job in (job for job in tables.jobs if job.first >= 0):
        sizes = Counter({name: len(jobs) for name, jobs in shown_queues(tables, job.first).items()})
        sizes[job.queue] -= 1
        for crowd in tables.crowds:
            sizes[crowd.queue] += crowd.size * (crowd.first <= job.first)
        assert sizes == Counter({name: len(q) for name, q in trace.queues_at(job.step).items()})


@pytest.mark.parametrize("stack", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_loops_are_interleaved_as_they_ran(seed, stack):
    def main(loop):
        for _ in range(2):
            programs.with_worker(loop)

    trace = lg.simulate(main, seed=seed, stack=stack)
    tables = open_window(Recording(trace), 0, 100, 1000).tables
    clocks = [moment.clock for moment in tables.moments]
    assert clocks == sorted(clocks)
    assert [line.text for line in tables.output] == trace.output
    hops = [(tables.jobs[one.sender], tables.jobs[one.receiver]) for one in tables.messages]
    assert ("count", "answered") in [(sender.label, receiver.label) for sender, receiver in hops]
    assert all(one.moment < tables.jobs[one.receiver].first for one in tables.messages)


def test_a_loaded_trace_is_drawn_like_the_original(tmp_path):
    trace = lg.simulate(programs.with_worker)
    trace.save(tmp_path / "run.json")
    assert lg.Trace.load(tmp_path / "run.json").to_html() == trace.to_html()


def picture_texts(svg):
    texts = [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]
    return [text for text in texts if "really took" not in text]  # a busy machine adds those


def test_the_picture_has_each_step_with_its_output(tmp_path):
    svg = lg.simulate(programs.lesson).to_svg(tmp_path / "run.svg")
    assert (tmp_path / "run.svg").read_text(encoding="utf-8") == svg
    assert picture_texts(svg)[-8:] == [
        "3",
        "10",
        "timeout",
        "hello timer",
        "4",
        "90",
        "late",
        "late",
    ]


def test_any_text_leaves_the_views_well_formed(tmp_path):
    def main(loop):
        programs.hostile(loop)
        loop.queue_microtask(print, "nul\0 half\ud800", label="\x1b[0m\udfff")

    trace = lg.simulate(main)
    texts = picture_texts(trace.to_svg(tmp_path / "run.svg"))
    assert {programs.HOSTILE[3], "nul  half "} <= set(texts)
    assert any(text.startswith("</script><script>") for text in texts)
    assert "<script" not in trace._repr_html_().encode().decode()
    assert trace.to_html(tmp_path / "run.html").count("<script>") == 1


def test_a_small_trace_makes_a_small_cell():
    assert len(lg.simulate(programs.chain(20))._repr_html_().encode()) < 100 * 1024


def noise(loop):
    chance = random.Random(1)
    for _ in range(2_500):
        text = base64.b64encode(chance.randbytes(900)).decode()
        loop.queue_microtask(print, text, label=text)


def huge_label(loop):
    loop.queue_microtask(
        int, label=base64.b64encode(random.Random(1).randbytes(3_000_000)).decode()
    )


@pytest.mark.parametrize("main", [programs.chain(20_000), noise, huge_label])
def test_no_trace_makes_a_large_cell(main):
    assert len(lg.simulate(main)._repr_html_().encode()) < 2_000_000


def test_a_step_that_really_took_long_is_marked():
    assert "[really took" in lg.simulate(lambda loop: threading.Event().wait(0.06)).to_svg()


def test_a_long_picture_states_its_window():
    trace = lg.simulate(programs.chain(100))
    assert picture_texts(trace.to_svg())[-1] == "Showing 40 of 100 steps."
    assert picture_texts(trace.to_svg(start=-1))[-5:-1] == ["99", "0.098", "again", "1"]
    with pytest.raises(ValueError, match="none of the 100 steps"):
        trace.show(100)


def test_a_loop_and_its_queues_are_tables(loop):
    for label in ["<b>", "second"]:
        loop.queue_microtask(print, label=label)
    loop.set_timeout(print, 1500)
    for table in (loop._repr_html_(), loop.queues()._repr_html_()):
        rows = ElementTree.fromstring(table).find("tbody")
        cells = {row[0].text: ["".join(cell.itertext()) for cell in row[1:]] for row in rows}
        assert cells["microtask"] == ["2", "<b> second"]
        assert cells["waiting"] == ["1", "print due 1,500 ms"]
        assert cells["timer"] == ["0", ""]
    loop.close()
    assert "closed" in loop._repr_html_()


def test_the_command_writes_the_player_even_if_the_program_fails(tmp_path, capsys):
    program, page = tmp_path / "program.py", tmp_path / "run.html"
    program.write_text("def main(loop):\n    print('so far')\n    1 / 0\n")
    assert command([str(program), "--html", str(page)]) == 1
    assert page.read_text().startswith("<!doctype html>")
    with pytest.raises(SystemExit, match="2"):
        command([str(program), "--html", str(tmp_path / "missing" / "run.html")])
    assert re.search("can't write .*run.html: No such file", capsys.readouterr().err)


@pytest.mark.parametrize("numbers", [[], [0], [9, 10, -1, 2**63 - 1, -(2**63), 2**63 - 1]])
def test_a_column_holds_the_differences_of_any_numbers(numbers):
    rows = tuple(SimpleNamespace(line=number) for number in numbers)
    assert list(accumulate(json.loads(f"[{column(rows, 'line', {}, False)}]"))) == numbers


def test_a_column_numbers_its_texts_and_has_times_in_microseconds():
    rows = tuple(SimpleNamespace(x=x) for x in (2999, -1, "text", 2**63 - 1))
    assert column(rows, "x", {"text": 5000}, True) == "2,-3,6,-6"
    with pytest.raises(KeyError):
        column(rows, "x", {}, True)
