import contextvars
import errno
import os
import stat
import threading
from pathlib import Path

import pytest

import loopglass as lg
from tests.io.backends import pattern, read_all, run


@pytest.mark.parametrize("size", [0, 1, 4096, 1_000_003])
def test_what_is_written_is_read(loop, size):
    async def main(loop):
        assert await loop.fs.write_file("é.bin", pattern(size)) is None
        await loop.fs.append_file(Path("é.bin"), "!")
        return await loop.fs.read_file("./é.bin"), await loop.fs.stat(b"\xc3\xa9.bin")

    data, status = run(loop, main)
    assert data == pattern(size) + b"!"
    assert status.st_size == size + 1 and stat.S_ISREG(status.st_mode)
    assert os.path.exists("é.bin") == (loop.backend != "simulated")


def test_stat_is_the_systems(loop):
    Path("a").write_text("abc")
    ours, theirs = run(loop, lambda loop: loop.fs.stat("a")), os.stat("a")
    assert ours == theirs and ours.st_mtime_ns == theirs.st_mtime_ns
    assert ours.st_mtime == pytest.approx(theirs.st_mtime, abs=1e-5)


def test_text_loses_its_byte_order_mark(loop):
    Path("a").write_bytes("\ufeffçà\r\n".encode())
    Path("b").write_bytes(b"\xff")
    assert run(loop, lambda loop: loop.fs.read_file("a", "utf8")) == "çà\r\n"
    with pytest.raises(UnicodeDecodeError):
        run(loop, lambda loop: loop.fs.read_file("b", "utf8"))


def test_a_callback_runs_in_the_poll_phase_with_its_context(loop):
    Path("a").write_bytes(b"A")
    user = contextvars.ContextVar("user")
    heard = {}

    for name in "a", "missing":
        user.set(name)

        def done(error, result):
            heard[user.get()] = (type(error), result, loop.phase)

        assert loop.fs.read_file(name, callback=done) is None
    assert [entry.label for entry in loop.queues()["waiting"]] == ["done", "done"]
    loop.run()
    assert heard == {"a": (type(None), b"A", "poll"), "missing": (FileNotFoundError, None, "poll")}


def test_from_a_callback_an_immediate_beats_a_timer(loop):
    order = []

    def done():
        loop.set_timeout(order.append, 0, "timer")
        loop.set_immediate(order.append, "immediate")
        loop.block(2)

    loop.fs.stat(".", callback=done)
    loop.run()
    assert order == ["immediate", "timer"]


def test_errors_are_the_usual_ones_and_name_the_file(loop):
    Path("plain").touch()
    fs = loop.fs
    cases = [
        (fs.read_file("missing"), FileNotFoundError, "missing"),
        (fs.read_file(""), FileNotFoundError, ""),
        (fs.stat(Path("missing")), FileNotFoundError, "missing"),
        (fs.read_file("."), IsADirectoryError, "."),
        (fs.write_file(".", b""), IsADirectoryError, "."),
        (fs.write_file("plain/a", b""), NotADirectoryError, "plain/a"),
        (fs.read_stream("missing").read(), FileNotFoundError, "missing"),
        (fs.write_stream("plain/a").end(b"x").wait_closed(), NotADirectoryError, "plain/a"),
    ]
    settled = run(loop, lambda loop: loop.Promise.all_settled(case[0] for case in cases))
    assert [(type(one.reason), one.reason.filename) for one in settled] == [c[1:] for c in cases]


def test_a_file_past_the_limit_is_refused_without_reading_it(loop):
    with open("sparse", "wb") as file:
        file.truncate(2**31)
    with pytest.raises(OSError, match="read_stream") as raised:
        run(loop, lambda loop: loop.fs.read_file("sparse"))
    assert raised.value.errno == errno.EFBIG


def test_bad_arguments_are_refused_at_once(loop):
    for call, error in [
        (lambda: loop.fs.read_file(None), TypeError),
        (lambda: loop.fs.read_file("a\0b"), ValueError),
        (lambda: loop.fs.read_stream("a\0b"), ValueError),
        (lambda: loop.fs.read_file("a", print), TypeError),
        (lambda: loop.fs.read_file("a", "klingon"), LookupError),
        (lambda: loop.fs.stat("a", callback=3), TypeError),
        (lambda: loop.fs.write_file("a", 3), TypeError),
    ]:
        with pytest.raises(error):
            call()
    assert not loop.queues()["waiting"]


@pytest.mark.skipif(not os.path.exists("/proc/version"), reason="needs /proc")
def test_a_file_that_reports_size_zero_is_read_whole(loop):
    assert os.stat("/proc/filesystems").st_size == 0
    data = run(loop, lambda loop: loop.fs.read_file("/proc/filesystems"))
    assert data == Path("/proc/filesystems").read_bytes() != b""


@pytest.mark.parametrize("as_stream", [False, True])
def test_a_named_pipe_is_read_whole_when_its_writer_comes_late(loop, as_stream):
    os.mkfifo("pipe")
    writer = threading.Timer(0.01, Path("pipe").write_bytes, [pattern(300_000)])
    writer.start()

    def main(loop):
        return read_all(loop.fs.read_stream("pipe")) if as_stream else loop.fs.read_file("pipe")

    assert run(loop, main) == pattern(300_000)
    writer.join()


def test_a_named_pipe_is_written_whole_when_its_reader_comes_late(real_loop):
    os.mkfifo("pipe")

    async def main(loop):
        written = loop.fs.write_file("pipe", pattern(300_000))
        await loop.sleep(2)
        return await loop.Promise.all([written, loop.fs.read_file("pipe")])

    assert run(real_loop, main) == [None, pattern(300_000)]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error(real_loop):
    fs = real_loop.fs
    writes = [fs.write_file("/dev/full", b"x"), fs.write_stream("/dev/full").end("x").wait_closed()]
    settled = run(real_loop, lambda loop: loop.Promise.all_settled(writes))
    assert [one.reason.errno for one in settled] == [errno.ENOSPC] * 2
    fs.write_stream("/dev/full").end("nobody listens")
    with pytest.raises(OSError, match="/dev/full"):
        real_loop.run()


def test_streams_copy_a_file_with_back_pressure(loop):
    Path("from").write_bytes(pattern(1_000_000))
    events, most_unsent = [], 0

    def note(event):
        return lambda: events.append((event, loop.phase))

    def measure():
        nonlocal most_unsent
        most_unsent = max(most_unsent, target.unsent)

    target = loop.fs.write_stream("to").on("finish", note("finish")).on("close", note("close"))
    source = loop.fs.read_stream("from").on("open", note("open")).on("end", note("end"))
    source.pipe(target)
    source.on("data", measure)
    loop.run()
    assert events == [("open", "poll"), ("end", "poll"), ("finish", "close"), ("close", "close")]
    assert 0 < most_unsent <= 2 * 65536
    assert run(loop, lambda loop: read_all(loop.fs.read_stream("to"))) == pattern(1_000_000)


def test_a_read_stream_waits_for_its_reader(loop):
    Path("a").write_bytes(b"abc")
    stream = loop.fs.read_stream("a")
    loop.run()
    events = []
    stream.on("data", events.append).on("close", lambda: events.append("close"))
    loop.run()
    assert events == [b"abc", "close"]


def test_leaving_async_for_closes_the_file(loop):
    Path("a").write_bytes(pattern(500_000))
    stream = loop.fs.read_stream("a")

    async def main(loop):
        async for chunk in stream:
            assert chunk == pattern(65536)
            break

    run(loop, main)
    assert stream.closed


@pytest.mark.skipif(not hasattr(os, "posix_fadvise"), reason="can't empty the cache")
def test_a_file_that_is_only_partly_cached_is_read_whole(real_loop):
    with open("a", "wb", buffering=0) as file:
        file.write(pattern(500_000))
        os.fsync(file.fileno())
        for start, read in (0, "read_file"), (65536, "read_file"), (65536, "read_stream"):
            os.posix_fadvise(file.fileno(), start, 0, os.POSIX_FADV_DONTNEED)
            reading = getattr(real_loop.fs, read)("a")
            whole = reading if read == "read_file" else real_loop.spawn(read_all(reading))
            real_loop.run()
            assert whole.value == pattern(500_000)


@pytest.mark.parametrize("last_call", ["end", "with", "none"])
def test_a_write_that_fails_after_drain_is_not_forgotten(loop, last_call):
    async def main(loop):
        stream = loop.fs.write_stream(".")
        stream.write(b"x")
        await stream.drain()
        await loop.Promise(lambda resolve: stream.on("close", resolve))
        if last_call == "end":
            stream.end()
        elif last_call == "with":
            with stream:
                pass

    loop.spawn(main(loop))
    with pytest.raises(IsADirectoryError):
        loop.run()
    loop.run()  # it is raised once


def test_a_pipe_outlives_all_but_its_last_target(loop):
    Path("from").write_bytes(pattern(500_000))

    async def main(loop):
        source = loop.fs.read_stream("from")
        source.pipe(loop.fs.write_stream("dropped")).destroy()
        await source.pipe(loop.fs.write_stream("kept")).wait_closed()
        closed = loop.fs.write_stream("closed").destroy()
        await closed.wait_closed()
        source = loop.fs.read_stream("from")
        source.pipe(closed)
        await source.wait_closed()
        return await loop.fs.read_file("kept")

    assert run(loop, main) == pattern(500_000)


def test_a_pipe_waits_for_its_slowest_target():
    unsent = []

    def main(loop):
        source = loop.fs.read_stream("from")
        slow = source.pipe(loop.fs.write_stream("slow"))
        source.pipe(loop.fs.write_stream("fast"))
        source.on("data", lambda: unsent.append(slow.unsent))

    trace = lg.simulate(main, files={"from": pattern(2_000_000)}, latency={"slow": 100})
    assert max(unsent) <= 128 * 1024
    assert list(trace.files.values()) == [pattern(2_000_000)] * 2


def test_a_callback_in_nodes_position_is_explained(loop):
    with pytest.raises(TypeError, match="callback=fn"):
        loop.fs.write_file("note", b"text", print)
