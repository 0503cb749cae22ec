"""What a World's program may do. An act that makes a thing has the name of the thing's kind."""

import gc
from contextlib import suppress
from types import SimpleNamespace

import loopglass as lg
from tests.stress.world import Boom, act

DELAYS = [0, 0, 1, 1, 2, 3.5]

# ---- The loop ----


@act()
def collect_garbage(world, chance):
    gc.collect(chance.randrange(3))


@act()
def forget(world, chance):
    kinds = sorted(world.things.keys() - {"interval"})
    if kinds:
        world.things[chance.choice(kinds)].clear()


@act()
def close_or_reenter(world, chance):
    loop = world.loop
    chance.choices([loop.close, lambda: loop.advance(0)], [1, 4])[0]()


@act()
def look(world, chance):
    repr((world.loop, world.loop.queues(), world.loop.trace, world.things))


@act()
def block(world, chance):
    world.loop.block(chance.choice([0, 0.1, 1.1]))


@act()
def print_a_line(world, chance):
    print(end=chance.choice(["", "x", "x\n"]))


@act()
def step_out_of_turn(world, chance):
    entries = [entry for queue in world.loop.queues().values() for entry in queue]
    if entries and "step_out_of_turn" in world.favourites:
        world.is_steered = True
        with suppress(lg.PolicyError):  # It is not ready.
            world.loop.step(chance.choice(entries))


@act()
def at(world, chance):
    loop = world.loop
    world.schedule(lambda callback: loop.at(loop.now + chance.choice(DELAYS), callback), chance)


@act()
def listen_to_loop(world, chance):
    event = chance.choice(["uncaught_exception", "unhandled_rejection", "rejection_handled"])
    if chance.random() < 0.6:
        world.loop.on(event, world.keep(event, world.callback(chance, once=False)))
    elif world.things[event]:
        world.loop.off(event, world.things[event].pop())


# ---- Scheduling ----


@act()
def microtask(world, chance):
    world.schedule(world.loop.queue_microtask, chance, queue="microtask")


@act("node")
def tick(world, chance):
    world.schedule(world.loop.next_tick, chance, world.value(chance), queue="next_tick")


@act("node")
def immediate(world, chance):
    world.keep("timer", world.schedule(world.loop.set_immediate, chance, queue="immediate"))


@act()
def threadsafe(world, chance):
    world.schedule(world.loop.call_threadsafe, chance, queue="call_threadsafe")


@act()
def timer(world, chance):
    delay = chance.choice(DELAYS)
    return world.keep("timer", world.schedule(world.loop.set_timeout, chance, delay, 1, 2))


@act()
def interval(world, chance):
    if len(world.things["interval"]) < 3:
        callback = world.callback(chance, once=False)
        world.keep("interval", world.loop.set_interval(callback, chance.choice(DELAYS) + 1))
    else:
        world.loop.clear_interval(world.things["interval"].pop(chance.randrange(3)))


@act()
def clear(world, chance):
    handle, reference = world.pick("timer", chance)
    if callback := reference():
        callback.cancelled = True
        world.owed.discard(callback.number)
        is_immediate = callback.queue
        del callback  # so that its finalizer runs inside the call
        (world.loop.clear_immediate if is_immediate else world.loop.clear_timeout)(handle)


@act()
def refresh(world, chance):
    handle, reference = world.pick("timer", chance)
    if (callback := reference()) and not callback.queue:
        callback.once = False
        chance.choice([handle.refresh, handle.ref, handle.unref])()


# ---- Promises and coroutines ----


@act()
def promise(world, chance):
    made, *resolvers = world.loop.Promise.with_resolvers()
    world.things["resolver"] += resolvers
    return world.keep("promise", made)


@act()
def executor(world, chance):
    callback = world.callback(chance)
    world.keep("promise", world.loop.Promise(lambda resolve: resolve(callback())))


@act()
def settle(world, chance):
    if world.things["resolver"]:
        world.pick("resolver", chance)(Boom() if chance.random() < 0.3 else world.value(chance))


@act()
def then(world, chance):
    source = world.pick("promise", chance)
    method = chance.choice([source.then, source.then, source.catch, source.finally_])
    world.keep("promise", method(world.callback(chance)))


@act()
def thenable(world, chance):
    callback = world.callback(chance)

    def then(resolve, reject):
        world.things["resolver"] += [resolve, reject]
        resolve(callback())

    world.keep("promise", world.loop.Promise.resolve(SimpleNamespace(then=then)))


@act()
def combine(world, chance):
    def items():
        for _ in range(chance.randrange(4)):
            world.do_any(chance)
            yield world.pick("promise", chance)

    name = chance.choice(["all", "race", "any", "all_settled"])
    world.keep("promise", getattr(world.loop.Promise, name)(items()))


@act()
def coroutine(world, chance):
    async def body(first, last):
        try:
            await world.loop.sleep(chance.choice(DELAYS))
            first()
            await world.pick("promise", chance)
        except Boom:
            await world.loop.Promise.resolve()
        finally:
            world.do_any(chance)
        return last()

    world.keep("promise", world.loop.spawn(body(world.callback(chance), world.callback(chance))))


# ---- Ports and signals ----


@act()
def port(world, chance):
    world.things["port"] += world.loop.MessageChannel()
    return world.things["port"][-1].on("message", world.callback(chance, once=False))


@act()
def use_port(world, chance):
    end, other = world.pick("port", chance), world.pick("port", chance)
    calls = [
        lambda: end.post_message([1, other]),
        end.post_message,
        lambda: end.once("message", world.callback(chance)),
        lambda: setattr(end, "onmessage", chance.choice([None, world.callback(chance, False)])),
        end.close,
    ]
    if world.loop.traits.has_ticks:
        calls += [end.unref, end.ref, lambda: end.on("close", world.callback(chance))]
    chance.choice(calls)()


@act()
def controller(world, chance):
    made = world.keep("controller", world.loop.AbortController())
    made.signal.add_event_listener("abort", world.callback(chance))
    return made


@act()
def abort(world, chance):
    world.pick("controller", chance).abort()


# ---- I/O ----


@act()
def file(world, chance):
    fs, path = world.loop.fs, world.folder / chance.choice("ab")
    call, *args = chance.choice([(fs.read_file,), (fs.stat,), (fs.write_file, bytes(100_000))])
    if chance.random() < 0.5:
        world.keep("promise", call(path, *args))
    else:
        world.schedule(lambda callback: call(path, *args, callback=callback), chance)


@act()
def work(world, chance):
    world.keep("promise", world.loop.queue_work(id, world.callback(chance)))


@act()
def server(world, chance):
    callback = world.callback(chance, once=False)
    listening = world.loop.net.listen(lambda socket: callback(world.keep("stream", socket)))
    return world.keep("server", listening)


@act()
def close_server(world, chance):
    world.pick("server", chance).close().on("close", world.callback(chance))


@act()
def stream(world, chance):
    loop, path = world.loop, world.folder / chance.choice("ab")
    if chance.random() < 0.3:
        return world.keep(
            "stream", chance.choice([loop.fs.read_stream, loop.fs.write_stream])(path)
        )
    listening = world.pick("server", chance)
    if not listening.listening:  # its port may be another program's by now
        listening = server(world, chance)
    return world.keep("stream", loop.net.create_connection("127.0.0.1", listening.port))


@act()
def listen_to_stream(world, chance):
    event = chance.choice(["data", "data", "end", "drain", "error", "close"])
    world.pick("stream", chance).on(event, world.callback(chance, once=event in ("end", "close")))


@act()
def write(world, chance):
    world.pick("stream", chance).write(bytes(chance.choice([0, 1, 20_000, 300_000])))


@act()
def use_stream(world, chance):
    end = world.pick("stream", chance)
    if chance.random() < 0.5:
        world.keep("promise", chance.choice([end.read, end.read, end.drain, end.wait_closed])())
    else:
        chance.choice([end.pause, end.resume, end.flush, end.end, end.destroy, end.unref])()


# ---- The browser ----


@act("browser")
def task(world, chance):
    priority = chance.choice(["user-blocking", "user-visible", "background"])
    signal = chance.choice([None, world.pick("controller", chance).signal])
    callback, delay = world.callback(chance), chance.choice(DELAYS)
    world.keep("promise", world.loop.post_task(callback, priority, delay=delay, signal=signal))


@act("browser")
def yield_(world, chance):
    world.keep("promise", world.loop.yield_())


@act("browser")
def frame_or_idle(world, chance):
    kind = chance.choice(["animation_frame", "idle_callback"])
    if chance.random() < 0.7:
        world.keep(kind, world.schedule(getattr(world.loop, f"request_{kind}"), chance))
    elif world.things[kind]:
        number, reference = world.things[kind].pop()
        with suppress(AttributeError):  # it has run and gone
            world.owed.discard(reference().number)
            reference().cancelled = True
        getattr(world.loop, f"cancel_{kind}")(number)


@act("browser")
def element(world, chance):
    document = world.loop.document
    made = document.body.append_child(document.create_element("p"))
    made.add_event_listener("click", world.callback(chance, once=False))
    return world.keep("element", made)


@act("browser")
def use_element(world, chance):
    node, loop = world.pick("element", chance), world.loop
    listener = world.callback(chance, once=False)
    calls = [
        node.click,
        node.remove,
        lambda: node.set_attribute("a", "b"),
        lambda: node.add_event_listener("click", listener, once=chance.random() < 0.5),
        lambda: loop.user.click(node, at=loop.now + chance.choice(DELAYS)),
        lambda: loop.MutationObserver(listener).observe(node, attributes=True),
    ]
    chance.choice(calls)()
