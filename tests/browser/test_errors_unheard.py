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


def reject_and_catch_later(loop, text):
    promise = loop.Promise.reject(ValueError(text))
    loop.set_timeout(promise.catch, 10, print)


def test_a_rejection_that_is_handled_late_does_not_fail_a_page():
    trace = lg.simulate(lambda loop: reject_and_catch_later(loop, "late"), host="browser")
    assert trace.output == ["late"]
    source = "const p = Promise.reject(1); setTimeout(() => p.catch(console.log), 10)"
    assert lg.simulate(lg.js.program(source), host="browser").output == ["1"]


@pytest.mark.parametrize("first", ["rejected", "raised"])
def test_a_late_handler_takes_back_only_its_own_failure(first):
    def main(loop):
        reject_and_catch_later(loop, "late")
        loop.set_timeout(lambda: [loop.Promise.reject(ValueError("rejected"))], 2)
        loop.set_timeout(fail, 1 if first == "raised" else 3, "raised")

    with pytest.raises(lg.ProgramError, match=f"ValueError: {first}"):
        lg.simulate(main, host="browser")
