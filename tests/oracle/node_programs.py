"""Random programs for the Node host: ticks, immediates, timers, blocking and process events."""

from .generator import Generator, statement
from .program import Code, code

# Under the virtual clock the runner supplies `block`; anywhere else it spins.
HELPERS = Code(
    """\
const started = performance.now();
const now = () => Math.round(performance.now() - started);
const block = globalThis.advanceClock ?? ((ms) => {
  for (const end = performance.now() + ms; performance.now() < end;);
});
const timers = [], immediates = [];
function repeat(callback, delay, rounds) {
  const interval = setInterval(function round() {
    if (--rounds <= 0) clearInterval(interval);
    callback();
  }, delay);
  return interval;
}
// Node wraps a rejection's reason when it is no Error.
const unwrap = (error) =>
  error?.code === "ERR_UNHANDLED_REJECTION" ? /reason "(.*)"/.exec(error.message)[1] : error;""",
    """\
def now():
    return int(loop.now + 0.5)
timers, immediates = {}, {}
def repeat(callback, delay, rounds):
    def round():
        nonlocal rounds
        rounds -= 1
        if rounds <= 0:
            loop.clear_interval(interval)
        callback()
    interval = loop.set_interval(round, delay)
    return interval""",
)
DELAY_SETS = [[0, 1], [0, 1, 2, 3], [2, 2, 4], [1, 2, 3, 5, 8], [5, 10, 15], [0, 1.9, 2.5, 3, -1]]


class NodeGenerator(Generator):
    """Programs whose order only a virtual clock makes certain."""

    prelude = (*Generator.prelude, HELPERS)

    def __init__(self, seed, **options):
        super().__init__(seed, **options)
        self.delays = self.random.choice(DELAY_SETS)
        # With few slots, one callback often clears or refreshes what another has set.
        self.slots = self.random.choice([1, 2, 4])

    def opening(self):
        listeners = [
            (0.85, self.on_uncaught_exception),
            (0.6, self.on_unhandled_rejection),
            (0.6, self.on_rejection_handled),
            (0.3, self.on_before_exit),
            (0.5, self.on_exit),
        ]
        # Listeners draw on a budget of their own, or they would use up a small program's.
        with self.inside(budget=self.budget // 3, depth=self.max_depth - 2):
            return [listen() for probability, listen in listeners if self.chance(probability)]

    def closing(self):
        return [self.throw() if self.chance(self.throw_rate / 2) else self.log()]

    def on(self, js_event, py_event, listener):
        return code(f'process.on("{js_event}", $0);', f'loop.on("{py_event}", $0)', listener)

    def on_uncaught_exception(self):
        # A throw in this listener ends the program, so it is kept rare.
        with self.inside(throw_rate=self.throw_rate / 4):
            listener = self.listener(["error"])
        unwrapping = code("(error) => ($0)(unwrap(error))", "$0", listener)
        return self.on("uncaughtException", "uncaught_exception", unwrapping)

    def on_unhandled_rejection(self):
        def catch_late():
            if self.chance(0.7):
                return []
            return [code("promise.catch($0);", "promise.catch($0)", self.function(["value"]))]

        listener = self.listener(["reason"], ignored=["promise"], extra=catch_late)
        return self.on("unhandledRejection", "unhandled_rejection", listener)

    def on_rejection_handled(self):
        return self.on("rejectionHandled", "rejection_handled", self.listener(ignored=["promise"]))

    def on_before_exit(self):
        return self.on("beforeExit", "before_exit", self.listener(["code"]))

    def on_exit(self):
        return self.on("exit", "exit", self.listener(["code"]))

    def slot(self):
        return self.random.randrange(self.slots)

    def delay(self):
        return self.random.choice(self.delays)

    def keep(self, table, handle):
        """Stores a new timer or immediate for other statements to find, now and then unref'd."""
        slot = self.slot()
        js, py = f"{table}[$0] = $1;", f"{table}[$0] = $1"
        if self.chance(0.08):
            js, py = f"{js}\n{table}[$0].unref();", f"{py}\n{table}[$0].unref()"
        return code(js, py, slot, handle)

    def with_kept(self, table, js, py):
        """Does something to a stored handle, which the templates call HANDLE."""
        js, py = (template.replace("HANDLE", f"{table}[$0]") for template in (js, py))
        return code(f"if ({table}[$0]) {js};", f"if $0 in {table}: {py}", self.slot())

    @statement(weight=4)
    def tick(self):
        return code("process.nextTick($0);", "loop.next_tick($0)", self.callback())

    @statement(weight=5)
    def immediate(self):
        made = code("setImmediate($0)", "loop.set_immediate($0)", self.callback())
        return self.keep("immediates", made)

    @statement(weight=8)
    def timeout(self):
        made = code("setTimeout($0, $1)", "loop.set_timeout($0, $1)", self.callback(), self.delay())
        return self.keep("timers", made)

    @statement(weight=2)
    def interval(self):
        parts = self.function(), self.delay(), self.random.randint(1, 3)
        return self.keep("timers", code("repeat($0, $1, $2)", "repeat($0, $1, $2)", *parts))

    @statement(weight=2)
    def clear_timer(self):
        return self.with_kept("timers", "clearTimeout(HANDLE)", "loop.clear_timeout(HANDLE)")

    @statement(weight=1.5)
    def clear_immediate(self):
        return self.with_kept(
            "immediates", "clearImmediate(HANDLE)", "loop.clear_immediate(HANDLE)"
        )

    @statement(weight=2)
    def refresh(self):
        return self.limited(2, self.with_kept("timers", "HANDLE.refresh()", "HANDLE.refresh()"))

    @statement(weight=1.5)
    def change_ref(self):
        table = self.random.choice(["timers", "timers", "immediates"])
        call = self.random.choice(["HANDLE.unref()", "HANDLE.unref()", "HANDLE.ref()"])
        return self.with_kept(table, call, call)

    @statement(weight=4)
    def block(self):
        return code("block($0);", "loop.block($0)", max(1, int(self.delay())))

    @statement(weight=2)
    def log_time(self):
        return code("log($0, now());", "log($0, now())", self.name("t"))

    @statement(weight=2)
    def sleep(self):
        if not self.in_async:
            return None
        js = "await new Promise((wake) => setTimeout(wake, $0));\nlog($1);"
        return code(js, "await loop.sleep($0)\nlog($1)", self.delay(), self.name("a"))


class RacyGenerator(NodeGenerator):
    """Small programs for Node's real clock: short timers against immediates, no times printed."""

    KINDS = ("timeout", "immediate", "tick", "microtask", "block", "clear_timer", "refresh")

    def __init__(self, seed, size=6, only=KINDS):
        super().__init__(seed, size=size, only=only, throws=False)
        self.weights = {kind: getattr(self, kind).weight for kind in self.weights}
        self.delays = [0, 1, 2, 3]

    def opening(self):
        return []
