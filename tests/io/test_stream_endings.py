"""What those who wait on a stream are told when it ends early."""

import socket

import pytest

import loopglass as lg


def connected(loop):
    """Both ends of a connection."""
    ends = []
    with loop.net.listen(ends.append) as server:
        loop.net.connect("127.0.0.1", server.port).then(ends.append)
        while len(ends) < 2:
            loop.step()
    return [end.on("error", lambda: None).unref() for end in ends]


def fill(stream):
    while stream.write(bytes(1 << 18)):
        pass


def test_the_error_given_to_destroy_reaches_every_later_call(loop):
    near, _ = connected(loop)
    error = OSError("given up")
    near.destroy(error)
    loop.run()
    assert near.wait_closed() is near.wait_closed()
    for promise in near.read(), near.drain(), near.wait_closed():
        assert promise.reason is error


def test_destroy_settles_waiting_readers_and_writers(loop):
    near, _ = connected(loop)
    fill(near)
    reading, draining = near.read(), near.drain()
    assert near.drain() is draining
    draining.catch(lambda: None)
    near.destroy()
    loop.run()
    assert reading.value == b"" and isinstance(draining.reason, OSError)


def test_a_late_write_goes_to_the_error_listener(loop):
    near, _ = connected(loop)
    errors = []
    near.on("error", errors.append).end()
    assert near.write("late") is False
    loop.run()
    assert [type(error) for error in errors] == [BrokenPipeError]


def test_with_finishes_writing_unless_its_body_raises(loop):
    near, far = connected(loop)
    with near:
        near.write("last words")
    reading = far.read()
    while reading.state == "pending":
        loop.step()
    assert reading.value == b"last words"
    with pytest.raises(KeyError), far:
        raise KeyError
    assert far.destroyed


def test_a_pipe_may_leave_its_target_open(loop):
    loop.fs.write_file("in", "first ")
    loop.run()
    target = loop.fs.write_stream("out")
    source = loop.fs.read_stream("in").on("close", lambda: target.end("second"))
    source.pipe(target, end=False)
    loop.run()
    written = loop.fs.read_file("out")
    loop.run()
    assert written.value == b"first second"


def test_a_simulation_refuses_a_real_descriptor_and_leaves_it_open():
    near, far = socket.socketpair()
    with near, far, lg.Loop(clock="virtual") as loop:
        for descriptor in near, near.fileno():
            with pytest.raises(ValueError, match="real descriptor"):
                loop.net.open(descriptor)
        near.send(b"open")
        assert far.recv(9) == b"open"


def test_a_label_names_a_streams_steps():
    def main(loop):
        with pytest.raises(TypeError, match="label must be a string"):
            loop.net.listen(print, label=1)
        server = loop.net.listen(lambda socket: socket.end(), label="mine")
        loop.net.connect("localhost", server.port)

    assert "mine" in lg.simulate(main).order
