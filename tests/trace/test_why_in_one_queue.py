"""Explanations for two steps of the poll or the close phase."""

import pytest

import loopglass as lg


def test_two_completions():
    def main(loop):
        for name in "ab":
            loop.fs.read_file(name, callback=lambda error, text, name=name: print(name))

    trace = lg.simulate(main, files={"a": "", "b": ""})
    assert "order in which their I/O was reported" in str(trace.why("a", "b"))


@pytest.fixture
def ports_trace():
    def main(loop):
        for name in "ab":
            sender, receiver = loop.MessageChannel()
            receiver.on("message", print).on("close", lambda *_, name=name: print(name, "closed"))
            sender.post_message(name)
            sender.close()

    return lg.simulate(main)


def test_two_ports(ports_trace):
    assert "port" in str(ports_trace.why("a", "b")).splitlines()[-1]


def test_two_close_callbacks(ports_trace):
    assert "close queue" in str(ports_trace.why("a closed", "b closed"))


def test_a_step_of_another_trace_is_refused(ports_trace):
    other = lg.simulate(lambda loop: loop.set_timeout(int, 5))
    with pytest.raises(ValueError, match="trace"):
        ports_trace.why(0, other.steps[1])
