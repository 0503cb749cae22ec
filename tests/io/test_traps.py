"""Ways in which io_uring, and C under Python, are known to go wrong. tests/c/test_io.c has those
that need a sanitizer or a process that dies of SIGPIPE."""

import contextlib
import errno
import fcntl
import gc
import os
import platform
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time
import weakref
from pathlib import Path

import pytest

import loopglass as lg
from loopglass.binding import lib
from tests.io.backends import REAL, new_loop, pattern, read_all, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these look into /proc")


def in_child(source, *arguments):
    """What a program prints in a process of its own."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout.splitlines()


def descriptors():
    found = {}
    for fd in os.listdir("/proc/self/fd"):
        with contextlib.suppress(FileNotFoundError):
            found[fd] = os.readlink(f"/proc/self/fd/{fd}")
    return found


SECCOMP = """
    import ctypes, struct, sys
    import loopglass as lg

    call, error = map(int, sys.argv[1:])
    LOAD_NUMBER, IF_EQUAL, RETURN, ERRNO, ALLOW = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    rules = [
        (LOAD_NUMBER, 0, 0, 0), (IF_EQUAL, 0, 1, call),
        (RETURN, 0, 0, ERRNO | error), (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2
    assert prctl(NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0)) == 0
    assert prctl(SET_SECCOMP, word(FILTER), struct.pack("HP", 4, ctypes.addressof(code))) == 0

    async def main(loop):
        with loop.net.listen(lambda socket: socket.pipe(socket)) as server:
            socket = await loop.net.connect("127.0.0.1", server.port)
            socket.end((await loop.fs.read_file(sys.executable))[:4])
            print(await socket.read(), loop.backend, loop._io_info().ring_features & 6)
        print(loop.backend_reason)

    lg.run(main)
    try:
        lg.Loop(backend="io_uring").close()
    except OSError as error:
        print(error.errno)
"""
SETUP, ENTER, REGISTER = 425, 426, 427
has_these_numbers = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "aarch64"), reason="system calls have other numbers"
)


@has_these_numbers
@pytest.mark.parametrize(
    ("call", "error"), [(SETUP, "EPERM"), (SETUP, "ENOSYS"), (SETUP, "ENOMEM"), (ENTER, "EPERM")]
)
def test_a_seccomp_filter_that_refuses_the_ring_leads_to_epoll(call, error):
    new_loop("io_uring").close()
    number = getattr(errno, error)
    result, reason, refusal = in_child(SECCOMP, call, number)
    assert result == r"b'\x7fELF' epoll 0" and error in reason and refusal == str(number)


@has_these_numbers
def test_a_kernel_that_refuses_buffer_rings_keeps_the_ring():
    new_loop("io_uring").close()
    assert in_child(SECCOMP, REGISTER, errno.EINVAL) == [r"b'\x7fELF' io_uring 0", "None"]


def test_the_ring_is_made_when_first_needed():
    new_loop("io_uring").close()

    def rings():
        return sum("io_uring" in name for name in descriptors().values())

    before = rings()
    with lg.Loop() as loop:
        run(loop, lambda loop: loop.sleep(1))
        assert rings() == before
        run(loop, lambda loop: loop.fs.read_file(__file__))
        assert rings() == before + 1
        assert (loop.backend, loop.backend_reason) == ("io_uring", None)


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("ending", ["close", "collected", "collected on another thread"])
def test_a_loop_that_ends_with_operations_in_flight_leaves_nothing(name, ending, tmp_path):
    def threads():
        names = {}
        for task in Path("/proc/self/task").iterdir():
            with contextlib.suppress(OSError):
                names[task.name] = (task / "comm").read_text()
        return {task for task, name in names.items() if not name.startswith("iou-")}

    os.mkfifo(tmp_path / "pipe")
    os.mkfifo(tmp_path / "unread")
    gc.collect(0)
    before = descriptors(), threads()
    gc.disable()  # so that all of it stays in the youngest generation
    try:
        loop = new_loop(name)
        server = loop.net.listen(lambda socket: socket.pause())
        client = loop.net.create_connection("127.0.0.1", server.port)
        client.on("drain", lambda loop=loop: loop).write(bytes(8_000_000))
        loop.fs.read_file(tmp_path / "pipe").then(lambda loop=loop: loop)
        loop.fs.write_file(tmp_path / "unread", b"x")
        loop.queue_work(int)
        loop.advance(5)
        if ending == "close":
            loop.close()
        watchers = [weakref.ref(client), weakref.ref(loop)]
        del loop, server, client
        collector = threading.Thread(target=gc.collect, args=[0])
        collector.run() if ending != "collected on another thread" else collector.start()
        while collector.is_alive() or any(watcher() for watcher in watchers):
            time.sleep(0.001)
            gc.collect(1)
    finally:
        gc.enable()
    assert descriptors().items() <= before[0].items()
    while not threads() <= before[1]:  # a joined thread is listed a moment longer
        time.sleep(0.001)


def test_a_queued_send_never_reaches_the_next_client(real_loop):
    accepted = []

    async def main(loop):
        with loop.net.listen(accepted.append) as server:
            for _ in range(5):
                client = await loop.net.connect("127.0.0.1", server.port)
                while not accepted:
                    await loop.sleep(1)
                await loop.sleep(1)
                assert client._unread is None
                client.pause().on("error", lambda: None)
                old = accepted.pop()
                while old.unsent < 65536:
                    old.write(bytes(10_000))
                await loop.sleep(1)
                old.write(b"for the old client only")
                old.destroy(), client.destroy()

    run(real_loop, main)


def test_sends_stay_in_order_through_a_small_kernel_buffer(real_loop):
    data = pattern(600_000)

    async def main(loop):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2048)
            writer, reader = loop.net.open(ours), loop.net.open(theirs)
        received = loop.spawn(read_all(reader.end()))
        start = 0
        for size in [1, 30_000, 999, 5, 70_000, 4000] * 6:
            writer.write(data[start : (start := start + size)])
            await loop.Promise(loop.set_immediate)
        writer.end()
        return await received

    assert run(real_loop, main) == data


def test_more_connections_at_once_than_the_ring_has_entries_completions_or_buffers(real_loop):
    server = real_loop.net.listen(lambda socket: socket.on("data", socket.write))
    with contextlib.ExitStack() as stack:
        address = ("127.0.0.1", server.port)
        clients = [stack.enter_context(socket.create_connection(address)) for _ in range(200)]
        for round_number in range(2):
            messages = [b"%d %d" % (number, round_number) for number in range(len(clients))]
            for client, message in zip(clients, messages, strict=True):
                client.sendall(message)
            replies = real_loop.queue_work(lambda: [client.recv(99) for client in clients])
            while replies.state == "pending":
                real_loop.advance(1)
            assert replies.value == messages


def test_a_full_submission_queue_runs_no_callback_inside_a_call(real_loop):
    inside, heard = False, []

    def main(loop):
        nonlocal inside
        inside = True
        with loop.net.listen(print) as server:
            for _ in range(300):
                loop.fs.read_file(__file__, callback=lambda: heard.append(inside))
            for _ in range(20):
                client = loop.net.create_connection("127.0.0.1", server.port)
                client.on("close", lambda: heard.append(inside)).destroy()
        inside = False

    run(real_loop, main)
    assert heard == [False] * 320


def test_with_no_descriptors_left_a_server_waits_without_spinning_and_then_goes_on(backend):
    source = """
        import os, resource, socket, sys
        import loopglass as lg

        async def main(loop):
            resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
            server = loop.net.listen(lambda client: client.end(b"served"))
            stalled, on_stall, _ = loop.Promise.with_resolvers()
            server.on("error", lambda error: print(error.strerror)).on("error", on_stall)
            await loop.Promise.all([loop.fs.stat("."), loop.queue_work(int)])  # imports need one
            client = socket.create_connection(("127.0.0.1", server.port))
            spare = []
            for _ in range(2):  # the second round takes what the server held in reserve
                try:
                    while True:
                        spare.append(os.dup(0))
                except OSError:
                    await stalled
            print((await loop.fs.read_file("/dev/null").catch(lambda error: error)).strerror)
            before = resource.getrusage(resource.RUSAGE_SELF)
            await loop.sleep(100)
            after = resource.getrusage(resource.RUSAGE_SELF)
            print(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime < 0.03)
            for fd in spare[-16:]:
                os.close(fd)
            print(await loop.queue_work(client.recv, 99))
            reads = [loop.fs.read_file(lg.__file__) for _ in range(500)]
            print(len(await loop.Promise.all(reads)))
            client.close(), server.close()

        lg.run(main, backend=sys.argv[1])
    """
    assert in_child(source, backend) == [*["Too many open files"] * 2, "True", "b'served'", "500"]


def test_no_permission(backend, tmp_path):
    source = """
        import os, sys
        import loopglass as lg

        with lg.Loop(backend=sys.argv[1]) as loop:
            fs = loop.fs
            if os.geteuid() == 0:
                os.seteuid(65534)
            for call in fs.read_file, lambda path, **more: fs.write_file(path, b"", **more):
                call(sys.argv[2], callback=lambda error: print(type(error).__name__))
            loop.run()
            os.seteuid(os.getuid())  # so that coverage counts can be saved
    """
    (tmp_path / "private").touch(0)
    assert in_child(source, backend, tmp_path / "private") == ["PermissionError"] * 2


@pytest.mark.parametrize("name", REAL)
def test_a_port_is_free_as_soon_as_its_server_or_loop_is_closed(name):
    with new_loop(name) as loop:
        first, second = loop.net.listen(print), loop.net.listen(print)
        loop.advance(1)
        first.close()
        socket.create_server(("127.0.0.1", first.port)).close()
    socket.create_server(("127.0.0.1", second.port)).close()


def test_a_signal_is_noticed_by_a_wait_that_also_submits(real_loop):
    def interrupt(*_):
        raise KeyboardInterrupt

    real_loop.net.listen(print)  # its accept is submitted by the call that sleeps
    earlier = signal.signal(signal.SIGUSR1, interrupt)
    sender = threading.Timer(0.01, signal.raise_signal, [signal.SIGUSR1])
    try:
        with pytest.raises(KeyboardInterrupt):
            sender.start()
            real_loop.run()
    finally:
        signal.signal(signal.SIGUSR1, earlier)


def test_a_forked_child_leaves_the_parents_io_alone(backend):
    source = """
        import os, sys, warnings
        import loopglass as lg

        warnings.simplefilter("ignore")
        loop = lg.Loop(backend=sys.argv[1])
        server = loop.net.listen(lambda socket: socket.pipe(socket))
        client = loop.net.create_connection("127.0.0.1", server.port)
        loop.queue_work(int)
        while not server.connections:
            loop.advance(1)
        client.write(b"once")
        if os.fork() == 0:
            for call in loop.run, client.end, lambda: loop.fs.read_file("/dev/null"):
                try:
                    call()
                except lg.LoopError:
                    print("refused", flush=True)
            loop.close()
            print(lg.run(lambda loop: loop.fs.read_file("/dev/null")), flush=True)
            os._exit(0)
        os.wait()
        client.on("data", print).end()
        loop.net.connect("127.0.0.1", server.port).then(lambda new: (new.end(), print("new")))
        loop.set_timeout(server.close, 20)
        loop.run()
    """
    printed = in_child(source, backend)
    assert printed[:4] == ["refused"] * 3 + ["b''"] and sorted(printed[4:]) == ["b'once'", "new"]


def test_each_thread_has_its_own_ring():
    results = []

    def main(loop):
        return loop.fs.read_file(__file__)

    threads = [threading.Thread(target=lambda: results.append(lg.run(main))) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [Path(__file__).read_bytes()] * 3


def test_io_that_need_not_wait_never_gives_the_gil_to_a_busy_thread(real_loop):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        first, second = real_loop.net.open(ours), real_loop.net.open(theirs)
    turns, seen = 0, set()

    def spin():
        nonlocal turns
        while len(seen) < 200 and not real_loop.closed:
            turns += 1
            time.sleep(0)

    async def main(loop):
        loop.set_immediate(keep_turning)
        for number in range(200):
            first.write(b"x")
            seen.add((number, turns, await second.read()))
        first.destroy(), second.destroy()

    def keep_turning():
        if not first.destroyed:
            real_loop.set_immediate(keep_turning)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        rival = threading.Thread(target=spin)
        rival.start()
        run(real_loop, main)
    finally:
        sys.setswitchinterval(interval)
    rival.join()
    assert len({turns for _, turns, _ in seen}) == 1


def test_callbacks_that_only_c_holds_survive_collection(real_loop):
    heard = []
    port = real_loop.net.listen(lambda socket: socket.end(b"alive")).unref().port
    real_loop.net.create_connection("127.0.0.1", port).on("data", heard.append)
    real_loop.fs.read_file("/dev/null", callback=lambda _, data: heard.append(data))
    gc.collect(1)
    real_loop.run()
    assert sorted(heard) == [b"", b"alive"]


def test_the_ring_uses_every_feature_that_this_kernel_has():
    if tuple(map(int, platform.release().split(".")[:2])) < (6, 9):
        pytest.skip("an older kernel may lack some")

    async def main(loop):
        with loop.net.listen(lambda socket: socket.pipe(socket)) as server:
            await read_all((await loop.net.connect("127.0.0.1", server.port)).end(b"x"))
        return loop._io_info().ring_features

    with new_loop("io_uring") as loop:
        assert run(loop, main) == 2 * lib.LG_RING_DEFER_TASKRUN - 1


@pytest.mark.parametrize("shared", [False, True])
def test_a_flood_of_clients_leaves_a_handler_some_descriptors(backend, shared, tmp_path):
    source = """
        import os, resource, socket, sys
        import loopglass as lg

        async def main(loop):
            served = []

            def serve(connection):
                name = f"fresh_{len(served)}"
                with open(f"{sys.argv[2]}/{name}/__init__.py", "w") as module:
                    module.write("ANSWER = b'served'")
                served.append(connection.on("error", print).end(__import__(name).ANSWER))

            def listen():
                if sys.argv[3] == "False":
                    return loop.net.listen(serve)
                return loop.net.listen(serve, fd=socket.create_server(("127.0.0.1", 0)).detach())

            clients = [socket.socket() for _ in range(40)]
            resource.setrlimit(resource.RLIMIT_NOFILE, (clients[-1].fileno() + 24,) * 2)
            servers = [listen(), listen()]
            await loop.sleep(1)
            for client, server in zip(clients, servers * 20):
                client.connect(("127.0.0.1", server.port))
            errors = []
            for server in servers:
                server.on("error", errors.append)
            while not errors or len(served) < 5:
                await loop.sleep(1)
            print(errors[0].strerror, len(served) < 20)
            while len(served) < 40:
                for connection in served:
                    connection.destroy()
                await loop.sleep(1)
            for connection in served:
                connection.destroy()
            print({client.recv(9) for client in clients})
            for server in servers:
                server.close()

        for number in range(40):
            os.mkdir(f"{sys.argv[2]}/fresh_{number}")
        sys.path.append(sys.argv[2])
        lg.run(main, backend=sys.argv[1])
    """
    assert in_child(source, backend, tmp_path, shared) == [
        "Too many open files True",
        "{b'served'}",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")
@pytest.mark.parametrize("call", ["read_file", "read_stream", "append_file"])
def test_a_file_under_a_lease_opens_once_its_holder_lets_go(loop, call):
    with open("leased", "w") as holder:
        holder.write("hello")
        holder.flush()
        fcntl.fcntl(holder, fcntl.F_SETSIG, signal.SIGURG)  # which is ignored, unlike SIGIO
        fcntl.fcntl(holder, fcntl.F_SETLEASE, fcntl.F_WRLCK)

        def let_go_when_asked():
            while fcntl.fcntl(holder, fcntl.F_GETLEASE) == fcntl.F_WRLCK:
                time.sleep(0.001)
            time.sleep(0.01)
            holder.close()

        async def main(loop):
            if call == "read_stream":
                return await read_all(loop.fs.read_stream("leased"))
            if call == "append_file":
                await loop.fs.append_file("leased", "")
            return await loop.fs.read_file("leased")

        thread = threading.Thread(target=let_go_when_asked, daemon=True)
        thread.start()
        assert run(loop, main) == b"hello"
        thread.join()
