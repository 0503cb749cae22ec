"""Every view says what it leaves out when there is too much to show."""

import loopglass as lg


def test_a_long_queue_is_summed_up(loop):
    for _ in range(500):
        loop.queue_microtask(int)
    queues = loop.queues()
    assert " more" in str(queues) and " more" in queues._repr_html_()
    assert str(queues).count("int") < 100


def test_a_table_counts_the_errors_that_it_leaves_out():
    with lg.Loop("browser", "virtual", trace=True) as loop:
        for _ in range(50):
            loop.set_timeout(lambda: 1 / 0)
        try:
            loop.run()
        except ZeroDivisionError:
            text = str(loop.trace)
    assert f"{50 - text.count('Error: ZeroDivision')} more errors" in text


def test_a_picture_cuts_wide_text_and_many_lines():
    svg = lg.simulate(lambda loop: print("漢" * 200, *range(99), sep="\n")).to_svg()
    assert "漢…" in svg and "more lines" in svg and ">98<" not in svg


def test_a_player_counts_the_lines_that_it_leaves_out():
    from loopglass.view.model import open_window
    from loopglass.view.recording import Recording

    trace = lg.simulate(lambda loop: print(*range(30), sep="\n"), stack=False)
    window = open_window(Recording(trace), 0, 10, 20)
    assert len(window.tables.output) == 20
    assert "The last 10 lines of output are left out." in window.notes


def test_a_player_says_when_a_worker_s_lines_reach_the_terminal_late():
    from loopglass import js
    from loopglass.view.model import open_window
    from loopglass.view.recording import Recording

    source = """const { Worker } = require("worker_threads");
        new Worker("console.log('worker')", { eval: true });
        loopglass.block(200);
        console.log("main");"""
    trace = lg.simulate(js.program(source))
    window = open_window(Recording(trace), 0, 100, 100)
    assert [line.text for line in window.tables.output] == trace.output[::-1] == ["worker", "main"]
    assert "another order" in window.notes[0]
