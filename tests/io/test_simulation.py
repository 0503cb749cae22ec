import itertools
import os

import pytest

import loopglass as lg
from tests.io.backends import read_all

LETTERS = {name: name.upper() for name in "abcdef"}


def reads(names):
    def main(loop):
        for name in names:
            loop.fs.read_file(name, callback=lambda: None, label=name)

    return main


def printing_reads(names):
    def main(loop):
        for name in names:
            loop.fs.read_file(name, "utf-8").then(print)

    return main


def times(trace):
    return [(step.label, step.started_at) for step in trace.steps if step.queue == "io"]


def orders(main, **options):
    """Every order of printing, and how many runs it took to find them."""
    found = lg.explore(main, jitter=0, files=LETTERS, **options)
    assert found.complete
    return {"".join(outcome.output) for outcome in found.outcomes}, found.runs


def test_by_default_completions_come_in_the_next_poll_phase_in_the_order_asked():
    def main(loop):
        loop.set_immediate(print, "immediate")
        printing_reads("cab")(loop)

    trace = lg.simulate(main, files=LETTERS)
    assert trace.output == ["C", "A", "B", "immediate"]
    assert [step.by_chance for step in trace.steps if step.queue == "io"] == [True] * 3
    assert not any(step.by_chance for step in lg.simulate(reads("a"), files=LETTERS).steps)


def test_latencies():
    def simulate(latency):
        return times(lg.simulate(reads("abc"), files=LETTERS, latency=latency))

    assert simulate(2.5) == [("a", 2.5), ("b", 2.5), ("c", 2.5)]
    assert simulate({"a": 30, "./b": (10, 20)}) == [("c", 0), ("b", 10), ("a", 30)]


def test_writes_stay_in_memory_over_a_disk_that_is_only_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").write_text("old ")

    async def main(loop):
        await loop.fs.append_file("log", "new")
        await loop.fs.write_stream("out/copy").end(await loop.fs.read_file("log")).wait_closed()
        print((await loop.fs.stat("out")).st_mode >> 12, await loop.fs.read_file(tmp_path / "a"))

    trace = lg.simulate(main, files=LETTERS)
    assert trace.files == {"log": b"old new", "out/copy": b"old new"}
    assert trace.output == ["4 b'A'"]
    assert os.listdir() == ["log"] and (tmp_path / "log").read_text() == "old "


@pytest.mark.parametrize(
    ("size", "ends"), [(4, [100] * 4 + [200] * 2), (2, [100, 100, 200, 200, 300, 300])]
)
def test_the_pool_saturates_in_virtual_time(size, ends):
    def main(loop):
        for _ in range(3):
            loop.queue_work(loop.block, 100)
            loop.queue_work(lambda: None, duration=100)
        loop.set_timeout(lambda: print(loop.now), 5)

    trace = lg.simulate(main, pool_size=size)
    assert [time for _, time in times(trace)] == ends and trace.output == ["5.0"]


def test_the_pool_goes_on_while_the_loop_is_blocked():
    def main(loop):
        for _ in range(3):
            loop.queue_work(loop.block, 100)
        loop.block(250)

    ends = [time for _, time in times(lg.simulate(main, pool_size=1))]
    assert ends == pytest.approx([250, 250, 300], abs=0.01)


def test_sockets_take_their_latency_each_way_and_an_idle_server_returns():
    async def main(loop):
        loop.net.listen(lambda socket: socket.pipe(socket), port=80)
        socket = await loop.net.connect("example.test", 80)
        print(loop.now, await read_all(socket.end(b"ping")), round(loop.now))

    assert lg.simulate(main, latency={"example.test:80": 20}).output == ["20.0 b'ping' 60"]


def test_six_reads_have_720_orders_in_720_runs():
    expected = {"".join(order) for order in itertools.permutations("ABCDEF")}
    assert orders(printing_reads("abcdef")) == (expected, 720)


@pytest.mark.parametrize("latency", [None, 5, (5, 50)])
def test_a_program_without_a_race_has_one_schedule(latency):
    async def main(loop):
        for name in "ab":
            print(await loop.fs.read_file(name, "utf-8"))
        await loop.sleep(5)
        print(await loop.queue_work(str.upper, "c"))
        print((await read_all(loop.fs.read_stream("d"))).decode())

    assert orders(main, latency=latency) == ({"ABCD"}, 1)


def test_a_chain_races_with_a_single_read_without_repeats():
    def main(loop):
        loop.fs.read_file("a", "utf-8").then(print).then(lambda: printing_reads("b")(loop))
        printing_reads("c")(loop)

    assert orders(main) == ({"ABC", "ACB", "CAB"}, 3)


@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize(
    ("latency", "expected"),
    [(None, {"AT", "TA"}), (5, {"AT"}), ((1, 9), {"AT"}), ((5, 50), {"AT", "TA"}), (50, {"TA"})],
)
def test_a_read_against_a_timer(host, latency, expected):
    def main(loop):
        loop.set_timeout(print, 20, "T")
        printing_reads("a")(loop)

    assert orders(main, host=host, latency=latency, costs=False)[0] == expected


def test_a_read_against_an_immediate_that_another_read_sets():
    def main(loop):
        loop.fs.read_file("a", callback=lambda: (print("A"), loop.set_immediate(print, "I")))
        printing_reads("b")(loop)

    assert orders(main) == ({"ABI", "AIB", "BAI"}, 3)


def test_two_slow_reads_in_a_row_may_miss_a_deadline_that_each_alone_meets():
    async def main(loop):
        loop.set_timeout(print, 150, "T")
        await loop.fs.read_file("a")
        print(await loop.fs.read_file("b", "utf-8"))

    assert orders(main, latency=(10, 100))[0] == {"BT", "TB"}
    assert orders(main, latency=(10, 70))[0] == {"BT"}


def test_a_write_races_with_a_read_of_the_same_file():
    def main(loop):
        loop.fs.write_file("a", "new")
        printing_reads("a")(loop)

    assert orders(main) == ({"new", "A"}, 2)


def test_a_channel_keeps_its_order_and_an_operation_can_be_cancelled():
    def main(loop):
        for text in "12x":
            cancel = loop.simulate_io(print, text, channel=7)
        cancel()
        loop.simulate_io(print, "A")

    assert orders(main) == ({"12A", "1A2", "A12"}, 3)


def test_no_schedule_loses_or_reorders_a_sockets_bytes():
    async def main(loop):
        with loop.net.listen(lambda socket: socket.pipe(socket)) as server:
            socket = await loop.net.connect("localhost", server.port)
        socket.write("a")
        await loop.sleep(1)
        print((await read_all(socket.end("b"))).decode())

    assert orders(main)[0] == {"ab"}


@pytest.mark.parametrize(
    "options",
    [
        {"latency": -1},
        {"latency": (5, 1)},
        {"latency": {"a": "slow"}},
        {"latency": float("nan")},
        {"files": ["a"]},
        {"files": {"a": 3}},
        {"backend": "epoll"},
        {"backend": "kqueue"},
    ],
)
def test_bad_options(options):
    with pytest.raises((TypeError, ValueError)):
        lg.simulate(print, **options)


@pytest.mark.parametrize("options", [{"files": {}}, {"latency": 1}, {"backend": "simulated"}])
def test_the_real_clock_refuses_to_pretend(options):
    with pytest.raises(ValueError, match="virtual"):
        lg.run(print, **options)


def test_the_search_ends_when_the_only_rival_cannot_come_by_itself():
    def main(loop):
        loop.set_immediate(print, "I").unref()
        printing_reads("a")(loop)

    assert "AI" in orders(main)[0]


def test_many_files_keep_their_contents_and_make_their_folders():
    written = {f"made/{number % 7}/{number}": str(number).encode() for number in range(300)}

    async def main(loop):
        await loop.Promise.all([loop.fs.write_file(*file) for file in written.items()])
        read = await loop.Promise.all([loop.fs.read_file(f"./{path}") for path in written])
        assert read == list(written.values())
        for path, error in ("made/6", IsADirectoryError), ("made/7", FileNotFoundError):
            with pytest.raises(error):
                await loop.fs.read_file(path)

    assert lg.simulate(main).files == written
