"""A World on asyncio's loop, real or simulated, and what its program may do."""

import asyncio
import gc
import traceback

import loopglass as lg
import loopglass.asyncio
from loopglass.asyncio.simulated import SimulatedLoop
from tests.stress.world import ACTS, Boom, World

DELAYS = [0, 0, -1, 0.001, 0.001, 0.0025]
PLANNED = (Boom, lg.Rejection, KeyboardInterrupt, ConnectionError, asyncio.CancelledError)


class AsyncioWorld(World):
    """`aio` is asyncio's loop, and `loop` the engine under it."""

    def open(self, host, backend, record, chance):
        if backend == "simulated":
            self.aio = SimulatedLoop(lg.Loop("asyncio", "virtual", record, stack=record))
        else:
            self.aio = loopglass.asyncio.new_event_loop(backend=backend, trace=record, stack=record)
        self.aio.set_debug(chance.random() < 0.2)
        faults = self.faults

        def handle(_, context):
            if not isinstance(error := context.get("exception", Boom()), PLANNED):
                faults.append("".join(traceback.format_exception(error)))

        self.aio.set_exception_handler(handle)
        return self.aio.engine

    def advance(self, ms):
        stopper = self.aio.call_later(ms / 1000, self.aio.stop)
        try:
            self.aio.run_forever()
        finally:
            stopper.cancel()

    def step(self):
        self.aio.stop()
        self.aio.run_forever()

    def wind_down(self):
        """As in CPython, tasks and servers have to be ended before their loop is."""
        self.fuel = 0
        for _ in range(1000):
            for server in self.things.pop("server", ()):
                server.close()
            if not [task.cancel() for task in asyncio.all_tasks(self.aio)]:
                return
            self.attempt(self.advance, 0.1)
        self.expect(False, "a cancelled task never ended")

    def close(self):
        self.fuel = 0  # A task that a finalizer made now would be left pending.
        self.aio.close()

    def is_refusal(self, error):
        is_closed = self.aio.is_closed() and isinstance(error, RuntimeError | lg.LoopError)
        return is_closed or (isinstance(error, RuntimeError) and "running" in str(error))


def act(fn):
    ACTS["asyncio"][fn.__name__] = fn
    return fn


def spawn(world, coroutine):
    if world.is_dropped:
        return coroutine.close()
    return world.keep("task", world.aio.create_task(coroutine))


@act
def collect_garbage(world, chance):
    gc.collect(chance.randrange(3))


@act
def forget(world, chance):
    world.things[chance.choice(["handle", "future", "transport"])].clear()


@act
def stop_or_reenter(world, chance):
    chance.choice([world.aio.stop, lambda: world.advance(0)])()


@act
def look(world, chance):
    repr((world.aio, world.loop.queues(), world.aio.trace, world.things))


@act
def handle(world, chance):
    call = chance.choice([world.aio.call_soon, world.aio.call_soon_threadsafe])
    return world.keep("handle", world.schedule(call, chance, world.value(chance), queue="ready"))


@act
def timer(world, chance):
    aio, delay = world.aio, chance.choice(DELAYS)
    call, time = chance.choice([(aio.call_later, delay), (aio.call_at, aio.time() + delay)])
    world.keep("handle", world.schedule(lambda callback: call(time, callback), chance))


@act
def cancel(world, chance):
    made, reference = world.pick("handle", chance)
    if callback := reference():
        callback.cancelled = True
        world.owed.discard(callback.number)
        del callback  # so that its finalizer runs inside the call
    made.cancel()


@act
def future(world, chance):
    made = world.keep("future", world.aio.create_future())
    made.add_done_callback(world.callback(chance))
    return made


@act
def settle(world, chance):
    made = world.pick("future", chance)
    if not made.done():
        chance.choice([made.cancel, lambda: made.set_result(1), lambda: made.set_exception(Boom)])()


@act
def task(world, chance):
    async def body(first, last):
        try:
            await asyncio.sleep(chance.choice(DELAYS))
            first()
            waited = asyncio.gather(world.pick("future", chance), asyncio.to_thread(id, first))
            await asyncio.wait_for(waited, chance.choice(DELAYS))
        except (Boom, asyncio.TimeoutError):
            await asyncio.sleep(0)
        return last()

    return spawn(world, body(world.callback(chance), world.callback(chance)))


@act
def cancel_task(world, chance):
    if world.things["task"]:
        world.pick("task", chance).cancel()


class Protocol(asyncio.Protocol):
    def __init__(self, world, chance):
        self.world = world
        self.data_received = self.resume_writing = world.callback(chance, once=False)
        self.connection_lost = world.callback(chance)

    def connection_made(self, transport):
        self.world.keep("transport", transport)


@act
def connect(world, chance):
    async def body():
        if not world.things["server"]:
            made = await world.aio.create_server(factory, "127.0.0.1", start_serving=False)
            await world.keep("server", made).start_serving()
        address = world.things["server"][0].sockets[0].getsockname()
        await world.aio.create_connection(factory, *address)

    def factory():
        return Protocol(world, chance)

    spawn(world, body())


@act
def write(world, chance):
    for transport in world.things["transport"][-2:]:
        if not transport.is_closing():
            transport.write(bytes(chance.choice([0, 1, 20_000, 300_000])))


@act
def use_transport(world, chance):
    if world.things["transport"]:
        end = world.pick("transport", chance)
        chance.choice([end.pause_reading, end.resume_reading, end.close, end.abort])()
