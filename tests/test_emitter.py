import pytest

import loopglass as lg


def test_emit_is_synchronous_over_a_snapshot():
    emitter, heard = lg.EventEmitter(), []

    def first(value):
        heard.append(("first", value))
        emitter.off("x", second).on("x", lambda: heard.append("late"))

    def second():
        heard.append("second")

    emitter.on("x", first).on("x", second)
    assert emitter.emit("x", 1) is True
    assert heard == [("first", 1), "second"]
    assert emitter.emit("other") is False


def test_once_fires_once_even_when_an_earlier_listener_emits_again():
    emitter, heard = lg.EventEmitter(), []
    emitter.once("x", lambda: emitter.emit("x", "inner")).once("x", heard.append)
    emitter.emit("x", "outer")
    assert heard == ["inner"]
    assert emitter.event_names() == []


def test_listeners_can_be_put_first_listed_and_removed():
    emitter = lg.EventEmitter()
    emitter.on("x", print).once("x", repr).prepend_listener("x", repr)
    emitter.prepend_once_listener("x", len)
    assert emitter.listeners("x") == [len, repr, print, repr]
    assert emitter.off("x", repr).off("x", id).listeners("x") == [len, repr, print]
    assert emitter.remove_all_listeners("x").listener_count("x") == 0


def test_changes_of_listeners_are_events():
    emitter, heard = lg.EventEmitter(), []
    emitter.on("remove_listener", lambda event: heard.append(("removed", event)))
    emitter.on("new_listener", lambda event: heard.append((event, emitter.listener_count(event))))
    emitter.on("x", print).remove_all_listeners()
    assert heard == [("x", 0), ("removed", "new_listener"), ("removed", "x")]


def test_an_error_that_nobody_hears_is_raised():
    emitter = lg.EventEmitter()
    with pytest.raises(KeyError):
        emitter.emit("error", KeyError())
    with pytest.raises(lg.Rejection, match="text"):
        emitter.emit("error", "text")
    assert emitter.on("error", lambda: None).emit("error", KeyError())


def test_a_listener_must_be_a_function():
    with pytest.raises(TypeError, match=r"on\(\) needs a function"):
        lg.EventEmitter().on("x", None)


def test_an_async_listener_is_spawned_on_the_running_loop():
    def main(loop):
        async def listener(value):
            print("start", value)
            await loop.sleep(5)
            print("end", loop.now // 1)

        lg.EventEmitter().once("x", listener).emit("x", 1)
        print("emitted")

    assert lg.simulate(main).output == ["start 1", "emitted", "end 5.0"]


def test_the_loops_class_spawns_outside_callbacks_and_can_be_subclassed(loop):
    class Door(loop.EventEmitter):
        pass

    async def fail():
        raise KeyError("lost")

    door = Door().on("open", fail)
    assert isinstance(door, loop.EventEmitter)
    door.emit("open")
    with pytest.raises(KeyError, match="lost"):
        loop.run()
    with pytest.raises(lg.LoopError, match="no loop is running"):
        lg.EventEmitter().on("open", fail).emit("open")


@pytest.mark.parametrize("count", [3, 40])
def test_short_and_long_lists_of_listeners_behave_alike(count):
    emitter, heard = lg.EventEmitter(), []
    note = [lambda n=n: heard.append(n) for n in range(count)]
    emitter.on("x", note[0])
    for listener in note:
        emitter.once("x", listener)
    emitter.prepend_once_listener("x", lambda: emitter.off("x", note[1]).on("x", note[2]))
    emitter.off("x", note[0])
    emitter.emit("x")
    assert heard == list(range(count))
    assert emitter.listeners("x") == [note[0], note[2]]
    assert not emitter.remove_all_listeners().event_names()


def test_off_compares_with_few_listeners_whichever_it_removes():
    compared = []

    class Listener:
        __hash__ = object.__hash__

        def __call__(self):
            pass

        def __eq__(self, other):
            compared.append(other)
            return self is other

    emitter, listeners = lg.EventEmitter(), [Listener() for _ in range(300)]
    for listener in listeners:
        emitter.on("x", listener)
    for listener in listeners:
        emitter.off("x", listener)
    assert emitter.event_names() == []
    assert len(compared) < 2 * len(listeners)


def test_a_long_list_takes_listeners_that_have_no_hash():
    class Listener(list):
        def __call__(self):
            pass

    emitter = lg.EventEmitter()
    for number in range(20):
        emitter.on("x", Listener([number]))
    emitter.off("x", Listener([3]))
    assert emitter.listeners("x") == [[number] for number in range(20) if number != 3]
