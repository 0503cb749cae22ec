import pytest

import loopglass as lg


def fail(text):
    raise ValueError(text)


def test_a_page_with_no_trace_loses_no_error(capsys):
    with pytest.raises(ValueError, match="first"):
        lg.run(
            lambda loop: [loop.set_timeout(fail, 0, n) for n in ("first", "later")], host="browser"
        )
    printed = capsys.readouterr().err
    assert printed.count("ValueError: later") == 1 and "ValueError: first" not in printed


@pytest.mark.parametrize(("host", "output"), [("browser", []), ("node", ["heard"])])
def test_only_node_calls_a_listener_that_was_just_removed(host, output):
    def main(loop):
        def second():
            print("heard")

        loop.on("uncaught_exception", lambda: loop.off("uncaught_exception", second))
        loop.on("uncaught_exception", second)
        loop.set_timeout(fail, 0, "once")

    assert lg.simulate(main, host=host).output == output
