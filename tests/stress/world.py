"""One loop under random use of the public API. Every callback, and many a finalizer, acts again."""

import gc
import random
import threading
import time
import traceback
import weakref
from collections import Counter, defaultdict
from contextlib import suppress

import loopglass as lg
from loopglass.binding import lib

ACTS = {"node": {}, "browser": {}, "asyncio": {}}
ENGINES = {"node": ["node", "node10"], "browser": ["browser", "firefox"]}
ODD_RULES = {
    "drain": ["batch", "callback"],
    "microtask_budget": [1, 3],
    "await_ticks": [1, 3],
    "least_delay": [0, 2],
    "timer_resolution": [2],
    "clamp_after": [0, 6],
    "task_order": [["message", "timer"], ["network"]],
    "timer_batch": [None, 1],
}
counts = Counter()


def act(host=None):
    """Registers fn(world, chance) as something that a program may do."""

    def register(fn):
        for name in [host] if host else ENGINES:
            ACTS[name][fn.__name__] = fn
        return fn

    return register


class Boom(Exception):
    """Thrown on purpose."""


class Callback:
    """Checks how often and in what order it is called, and then acts."""

    def __init__(self, world, chance, once, queue):
        self.world, self.once, self.queue = world, once, queue
        self.chance = random.Random(chance.getrandbits(32))
        self.acts_when_freed = chance.random() < 0.15
        self.calls = 0
        self.cancelled = False
        self.number = world.made = world.made + 1

    def __call__(self, *_):
        world, chance = self.world, self.chance
        self.calls += 1
        counts["callbacks"] += 1
        world.owed.discard(self.number)
        world.expect(not self.cancelled, "a cleared timer ran")
        world.expect(self.calls == 1 or not self.once, "a callback ran twice")
        world.expect(world.loop.now >= world.now, "the clock went back")
        world.now = world.loop.now
        if self.queue:
            world.expect(not world.loop.closed, "a callback ran after close()")
            is_in_order = self.number > world.last[self.queue] or world.is_steered
            world.expect(is_in_order, f"{self.queue} ran out of order")
            world.last[self.queue] = self.number
        for _ in range(chance.randrange(4)):
            world.do_any(chance)
        if world.fuel > 0 and chance.random() < 0.1:
            raise chance.choice([Boom, Boom, Boom, KeyboardInterrupt, lg.Rejection])(self.number)
        return world.value(chance)

    def __del__(self):
        if self.acts_when_freed and threading.get_ident() == self.world.thread:
            counts["finalizers"] += 1
            self.world.do_any(self.chance)


def some_rules(host, chance):
    rules = lg.Rules(chance.choice(ENGINES[host]))
    for name in chance.sample(sorted(rules.values), chance.choice([0, 0, 1, 4])):
        value = chance.choice(ODD_RULES.get(name, [0, 4] if name == "clamp" else [False, True]))
        rules = lg.Rules(rules, **{name: value})
    return rules


class World:
    def __init__(self, host, backend, record, seed, folder):
        self.faults = []
        self.is_steered = False  # something other than the host has chosen a step
        self.loop = self.open(host, backend, record, random.Random(seed))
        self.folder = folder
        self.thread = threading.get_ident()
        self.acts = ACTS[host]
        # A few kinds of act at a time meet each other more often than all of them would.
        self.favourites = random.Random(seed).sample(sorted(self.acts), 10)
        self.things = defaultdict(list)
        self.owed = set()  # the callbacks that have to run before the loop may end
        self.last = Counter()
        self.is_dropped = False
        self.fuel = self.made = self.now = 0

    def open(self, host, backend, record, chance):
        clock = "virtual" if backend == "simulated" else "real"
        options = {} if clock == "virtual" else {"backend": backend}
        for name in ("policy", "pool_policy"):
            if chance.random() < 0.25:
                options[name] = random.Random(chance.random()).choice
        self.is_steered = "policy" in options
        stack = record and chance.random() < 0.5
        loop = lg.Loop(some_rules(host, chance), clock, record, stack=stack, **options)
        if chance.random() < 0.5:  # as for a JavaScript program
            lib.lg_loop_set_costs(loop.core, lib.LG_COSTS_USUAL)
        return loop

    def advance(self, ms):
        self.loop.advance(ms)

    def step(self):
        self.loop.set_timeout(int, 1)  # With nothing but a server left, a step would wait for ever.
        self.loop.step()

    def wind_down(self):
        """Whatever has to come before closing or dropping the loop."""

    def close(self):
        self.loop.close()

    def is_refusal(self, error):
        return isinstance(error, lg.LoopError) and (self.loop.closed or "running" in str(error))

    def expect(self, condition, fault):
        """Faults are collected, because a promise would swallow an assertion."""
        if not condition:
            self.faults.append(fault)

    def callback(self, chance, once=True, queue=None):
        return Callback(self, chance, once, queue)

    def schedule(self, call, chance, *args, queue=None):
        """Schedules a callback that has to run exactly once."""
        callback = self.callback(chance, queue=queue)
        result = call(callback, *args)
        self.owed.add(callback.number)
        return result, weakref.ref(callback)

    def keep(self, kind, thing):
        self.things[kind].append(thing)
        return thing

    def pick(self, kind, chance):
        """One of the latest things of that kind. If there is none, the act of that name runs."""
        if not self.things[kind]:
            return self.acts[kind](self, chance)
        return chance.choice(self.things[kind][-4:])

    def value(self, chance):
        kind = chance.randrange(8)
        if kind == 0 and self.things["promise"]:
            return chance.choice(self.things["promise"])
        return self.callback(chance) if kind == 1 and self.fuel > 0 else kind

    def do_any(self, chance):
        self.do(chance.choice(chance.choice([self.favourites, list(self.acts)])), chance)

    def do(self, name, chance):
        if self.fuel > 0:
            self.fuel -= 1
            counts["acts"] += 1
            self.attempt(self.acts[name], self, chance)

    def attempt(self, fn, *args):
        """Whether the call went through. It may fail only in the ways that the manual gives."""
        try:
            fn(*args)
        except (Boom, KeyboardInterrupt, lg.Rejection, lg.AggregateError, lg.AbortError):
            pass
        except (ConnectionError, FileNotFoundError):
            pass
        except Exception as error:
            # Python closes a dropped loop's coroutines, even if a finalizer then runs that loop.
            was_closed = self.is_dropped and "coroutine" in str(error)
            is_known = self.is_refusal(error) or was_closed or "with itself" in str(error)
            self.expect(is_known, traceback.format_exc())
        else:
            return True
        return False

    def finish(self):
        """Runs what is left, for long enough that every timer is due."""
        self.fuel = 0
        for interval in self.things["interval"]:
            with suppress(lg.LoopError):
                self.loop.clear_interval(interval)
        for _ in range(2000):
            if self.loop.closed or not self.owed:
                return
            self.attempt(self.advance, 5)
        self.expect(False, f"callbacks never ran: {self.owed}")


def is_all_collected():
    """Weak references would not tell: they die even if a finalizer then revives the object."""
    for _ in range(25):  # each round's finalizers may make more garbage
        gc.collect()
        if not any(
            issubclass(type(thing), World | Callback | lg.Loop) for thing in gc.get_objects()
        ):
            return True
        time.sleep(0.01)  # work that was left running on the pool
    return False
