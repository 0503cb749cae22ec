"""A connection's transport keeps the promises of CPython's own, which runs each test too."""

import asyncio
import socket

import pytest

import loopglass.asyncio

LARGE = bytes(range(251)) * 2000  # far more than a pair's buffers hold


@pytest.fixture(params=[asyncio.run, loopglass.asyncio.run], ids=["cpython", "loopglass"])
def run(request):
    return request.param


class End(asyncio.Protocol):
    def __init__(self):
        self.received, self.flow = bytearray(), []
        self.ended = asyncio.Event()
        self.lost = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data

    def eof_received(self):
        self.ended.set()

    def pause_writing(self):
        self.flow.append("pause")

    def resume_writing(self):
        self.flow.append("resume")

    def connection_lost(self, error):
        self.lost.set_result(error)


async def connect(near=End, far=End):
    ends = []
    for factory, sock in zip((near, far), socket.socketpair(), strict=True):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 16384)
        ends.append((await asyncio.get_running_loop().create_connection(factory, sock=sock))[1])
    return ends


async def delivered(near, far):
    near.transport.close()
    assert [await near.lost, await far.lost] == [None, None]
    return far.received


async def turns():
    for _ in range(5):
        await asyncio.sleep(0)


def test_write_takes_any_bytes_and_refuses_text(run):
    async def main():
        near, far = await connect()
        assert near.transport.get_protocol() is near
        with pytest.raises(TypeError, match=r"data argument must be a bytes.* not 'str'"):
            near.transport.write("text")
        reused = bytearray(b"a")
        near.transport.write(reused)
        reused[0] = ord("z")
        near.transport.write(bytearray())
        near.transport.write(memoryview(b"-b-")[1:2])
        near.transport.writelines([b"c", bytearray(b"d")])
        type(near.transport).write(near.transport, b"e")
        return await delivered(near, far)

    assert run(main()) == b"abcde"


def test_write_eof_follows_the_unsent_bytes_and_leaves_reading_open(run):
    class Replies(End):
        def eof_received(self):
            self.transport.write(b"got %d" % len(self.received))

    async def main():
        near, far = await connect(far=Replies)
        near.transport.write(LARGE)
        assert near.transport.can_write_eof()
        near.transport.write_eof()
        near.transport.write_eof()
        with pytest.raises(RuntimeError, match=r"Cannot call write\(\) after write_eof\(\)"):
            near.transport.write(b"late")
        await near.lost
        return await delivered(far, near), far.received

    assert run(main()) == (b"got %d" % len(LARGE), LARGE)


def test_abort_drops_what_is_unsent_and_later_writes_are_only_logged(run, caplog):
    async def main():
        near, far = await connect()
        near.transport.write(LARGE)
        near.transport.abort()
        assert near.transport.get_write_buffer_size() == 0
        for _ in range(6):
            near.transport.write(b"late")
        assert await near.lost is None
        await far.lost
        return far.received

    received = run(main())
    assert len(received) < len(LARGE)
    assert LARGE.startswith(received)
    assert caplog.messages.count("socket.send() raised exception.") == 2


def test_a_protocol_may_write_more_or_close_when_it_is_resumed(run):
    class Producer(End):
        def resume_writing(self):
            super().resume_writing()
            if self.flow.count("resume") == 1:
                self.transport.write(LARGE)
                self.transport.close()

    async def main():
        near, far = await connect(Producer)
        near.transport.write(LARGE)
        await far.lost
        return await delivered(near, far), near.flow

    assert run(main()) == (LARGE * 2, ["pause", "resume"] * 2)


def test_pausing_reading_loses_nothing(run):
    async def main():
        near, far = await connect()
        far.transport.pause_reading()
        near.transport.write(b"kept")
        await turns()
        assert (far.received, far.transport.is_reading()) == (b"", False)
        far.transport.resume_reading()
        return await delivered(near, far)

    assert run(main()) == b"kept"


class FailsOnData(End):
    def data_received(self, data):
        raise ValueError("bad")


class FailsOnEof(End):
    def eof_received(self):
        raise ValueError("bad")


class FailsOnBuffer(asyncio.BufferedProtocol):
    __init__, connection_lost = End.__init__, End.connection_lost

    def get_buffer(self, sizehint):
        return bytearray(16)

    def buffer_updated(self, count):
        raise ValueError("bad")


class FailsWithOSError(End):
    def data_received(self, data):
        raise OSError("bad")


@pytest.mark.parametrize(
    ("protocol", "logged"),
    [
        (FailsOnData, ["Fatal error: protocol.data_received() call failed."]),
        (FailsOnEof, ["Fatal error: protocol.eof_received() call failed."]),
        (FailsOnBuffer, ["Fatal error: protocol.buffer_updated() call failed."]),
        (FailsWithOSError, []),
    ],
)
def test_a_protocols_exception_closes_its_connection_and_is_reported(run, protocol, logged):
    async def main():
        reports = []
        asyncio.get_running_loop().set_exception_handler(lambda _, about: reports.append(about))
        near, far = await connect(far=protocol)
        near.transport.write(b"x")
        near.transport.close()
        error = await far.lost
        assert str(error) == "bad"
        assert all(one["exception"] is error and one["protocol"] is far for one in reports)
        return [one["message"] for one in reports]

    assert run(main()) == logged


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "file").write_bytes(LARGE[::-1])
    with path.open("rb") as opened:
        yield opened


@pytest.mark.parametrize("head", [b"", b"small", LARGE], ids=len)
@pytest.mark.parametrize("is_reading", [True, False])
def test_sendfile_keeps_its_place_among_the_writes(run, file, head, is_reading):
    async def main():
        near, far = await connect()
        if not is_reading:
            near.transport.pause_reading()
        near.transport.write(head)
        loop = asyncio.get_running_loop()
        assert await loop.sendfile(near.transport, file, 7, 100_000, fallback=False) == 100_000
        assert (file.tell(), near.transport.is_reading()) == (100_007, is_reading)
        near.transport.write(b"tail")
        return await delivered(near, far)

    assert run(main()) == head + LARGE[::-1][7:100_007] + b"tail"


def test_a_waiting_sendfile_refuses_writes_and_fails_if_the_peer_goes(run, file):
    async def main():
        near, far = await connect()
        far.transport.pause_reading()
        near.transport.write(LARGE)
        sending = asyncio.create_task(asyncio.get_running_loop().sendfile(near.transport, file))
        await turns()
        with pytest.raises(RuntimeError, match="sendfile is in progress"):
            near.transport.write(b"between")
        far.transport.abort()
        with pytest.raises(ConnectionError):
            await sending
        return await near.lost

    assert isinstance(run(main()), ConnectionError)


def test_a_socket_of_a_subclass_is_taken_over_and_closed(run):
    class Subclass(socket.socket):
        pass

    async def main():
        loop, (one, other) = asyncio.get_running_loop(), socket.socketpair()
        given = Subclass(fileno=one.detach())
        _, near = await loop.create_connection(End, sock=given)
        _, far = await loop.create_connection(End, sock=other)
        near.transport.write(b"hello")
        return await delivered(near, far), given.fileno()

    assert run(main()) == (b"hello", -1)


def test_sendfile_after_the_peer_has_gone_is_an_error(run, tmp_path):
    async def main():
        near, far = await connect()
        near.transport.write(LARGE)
        far.transport.abort()
        with (tmp_path / "body").open("rb") as file, pytest.raises(ConnectionError):
            await asyncio.get_running_loop().sendfile(near.transport, file)
        near.transport.abort()
        await near.lost

    (tmp_path / "body").write_bytes(b"body")
    run(main())


def test_a_protocol_may_abort_when_it_is_told_to_resume(run):
    class Quitter(End):
        def resume_writing(self):
            self.transport.abort()

    async def main():
        near, far = await connect(Quitter)
        near.transport.write(LARGE)
        await far.lost
        return await near.lost, near.flow, LARGE.startswith(far.received)

    assert run(main()) == (None, ["pause"], True)
