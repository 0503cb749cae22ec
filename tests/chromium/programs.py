"""Random programs for the browser host: tasks, messages, clicks, observers and errors."""

from dataclasses import replace

from tests.oracle.generator import Generator, statement
from tests.oracle.program import Code, code

from .ports import PORTS, PortStatements

HELPERS = Code(
    """\
const timers = [], observers = [], listeners = [];
const nodes = [document.body];
for (const parent of [0, 1, 1]) nodes.push(nodes[parent].appendChild(document.createElement("p")));
const leaf = document.createElement("i");
function repeat(callback, rounds) {
  const interval = setInterval(() => {
    if (--rounds <= 0) clearInterval(interval);
    callback();
  }, 0);
  return interval;
}
const summary = (records) => records.map(({ type, target }) => type + nodes.indexOf(target));""",
    """\
document = loop.document
timers, observers, listeners = {}, {}, {}
nodes = [document.body]
for parent in [0, 1, 1]:
    nodes.append(nodes[parent].append_child(document.create_element("p")))
leaf = document.create_element("i")
def repeat(callback, rounds):
    def round():
        nonlocal rounds
        rounds -= 1
        if rounds <= 0:
            loop.clear_interval(interval)
        callback()
    interval = loop.set_interval(round, 0)
    return interval
def summary(records):
    return [r.type + str(nodes.index(r.target) if r.target in nodes else -1) for r in records]""",
)
PRIORITIES = ["user-blocking", "user-visible", "background"]


def flag(value):
    return code(str(value).lower(), str(value))


class BrowserGenerator(PortStatements, Generator):
    """Programs that wait for no clock, so that Chromium has one order for nearly all."""

    prelude = (*Generator.prelude, HELPERS, PORTS)

    def opening(self):
        makers = [(0.7, self.on_error), (0.2, self.on_error), (0.6, self.on_unhandled)]
        makers += [(0.2, self.on_unhandled), (0.6, self.on_handled), (0.5, self.observe)]
        makers += [(0.6, self.listen)] * 3
        with self.inside(budget=self.budget // 2, depth=self.max_depth - 2):
            listeners = [make() for probability, make in makers if self.chance(probability)]
        with self.inside(budget=self.budget // 3, depth=self.max_depth - 2):
            return listeners + self.port_listeners()

    def closing(self):
        # Chromium's clicks are sent once the page is idle, which it is long before a second.
        clicks = [
            code("user.click($0);", "loop.user.click($0, at=$1)", self.node(), 1000 * (index + 1))
            for index in range(self.random.choice([0, 0, 0, 1, 1, 2]))
        ]
        return [*clicks, self.throw() if self.chance(self.throw_rate / 2) else self.log()]

    def on_error(self):
        return code(
            'addEventListener("error", ({ error }) => ($0)(error));',
            'loop.on("uncaught_exception", $0)',
            self.listener(["error"]),
        )

    def on_unhandled(self):
        def catch_late():
            caught = code("promise.catch($0);", "promise.catch($0)", self.function(["value"]))
            return [caught] if self.chance(0.3) else []

        return code(
            'addEventListener("unhandledrejection", (e) => ($0)(e.reason, e.promise));',
            'loop.on("unhandled_rejection", $0)',
            self.listener(["reason"], ignored=["promise"], extra=catch_late),
        )

    def on_handled(self):
        return code(
            'addEventListener("rejectionhandled", $0);',
            'loop.on("rejection_handled", $0)',
            self.listener(ignored=["promise"]),
        )

    def slot(self):
        return self.random.randrange(2)

    def node(self):
        return code("nodes[$0]", "nodes[$0]", self.random.randrange(4))

    def promise(self):
        if self.has_room() and self.chance(0.15):
            self.budget -= 1
            return self.posted() if self.chance(0.6) else self.yielded()
        return super().promise()

    def posted(self):
        return code(
            "scheduler.postTask($0, { priority: $1 })",
            "loop.post_task($0, priority=$1)",
            self.function(is_async=self.chance(0.4), returns=True),
            self.random.choice(PRIORITIES),
        )

    def yielded(self):
        return code("scheduler.yield()", "loop.yield_()")

    @statement(weight=6)
    def timeout(self):
        parts = self.slot(), self.callback(), self.random.choice([0, 0, 0, -1, 0.9])
        return code(
            "timers[$0] = setTimeout($1, $2);", "timers[$0] = loop.set_timeout($1, $2)", *parts
        )

    @statement(weight=1.5)
    def interval(self):
        parts = self.slot(), self.function(), self.random.randint(1, 3)
        return code("timers[$0] = repeat($1, $2);", "timers[$0] = repeat($1, $2)", *parts)

    @statement(weight=1)
    def clear_timer(self):
        return code("clearTimeout(timers[$0]);", "loop.clear_timeout(timers.get($0))", self.slot())

    @statement(weight=7)
    def post_task(self):
        return code("$0;", "$0", self.posted())

    @statement(weight=2)
    def yield_then(self):
        return code("$0.then($1);", "$0.then($1)", self.yielded(), self.callback(["value"]))

    @statement(weight=4)
    def await_yield(self):
        if not self.in_async:
            return None
        return code("await $0;\nlog($1);", "await $0\nlog($1)", self.yielded(), self.name("y"))

    @statement(weight=3)
    def listen(self):
        def act():
            js, py = self.random.choice(
                [
                    ("event.stopPropagation();", "event.stop_propagation()"),
                    ("event.stopImmediatePropagation();", "event.stop_immediate_propagation()"),
                    ("event.preventDefault();", "event.prevent_default()"),
                    ("log(+event.defaultPrevented);", "log(int(event.default_prevented))"),
                    ("log(event.eventPhase);", "log(event.event_phase)"),
                ]
            )
            late = code(f"queueMicrotask(() => {{ {js} }});", f"loop.queue_microtask(lambda: {py})")
            return self.random.choice([[], [], [code(js, py)], [late]])

        slot = self.slot()
        listener = self.listener(ignored=["event"], extra=act)
        return code(
            "listeners[$0] = [$1, $2, $3];\n"
            '$1.addEventListener("click", listeners[$0][1], { capture: $3, once: $4 });',
            "listeners[$0] = $1, $2, $3\n"
            '$1.add_event_listener("click", listeners[$0][1], capture=$3, once=$4)',
            slot,
            self.node(),
            listener,
            flag(self.chance(0.3)),
            flag(self.chance(0.2)),
        )

    @statement(weight=1)
    def stop_listening(self):
        return code(
            'listeners[$0]?.[0].removeEventListener("click", ...listeners[$0].slice(1));',
            "if $0 in listeners: "
            'listeners[$0][0].remove_event_listener("click", *listeners[$0][1:])',
            self.slot(),
        )

    @statement(weight=3)
    def click(self):
        return code("$0.click();", "$0.click()", self.node())

    @statement(weight=2)
    def observe(self):
        attributes = self.chance(0.8)
        return code(
            "observers[$0] = new MutationObserver((records) => ($1)(summary(records)));\n"
            "observers[$0].observe($2, { attributes: $3, childList: $4, subtree: $5 });",
            "observers[$0] = loop.MutationObserver(lambda records: $1(summary(records)))\n"
            "observers[$0].observe($2, attributes=$3, child_list=$4, subtree=$5)",
            self.slot(),
            self.listener(["value"]),
            self.node(),
            flag(attributes),
            flag(not attributes or self.chance(0.6)),
            flag(self.chance(0.7)),
        )

    @statement(weight=0.7)
    def disconnect(self):
        js, py = self.random.choice([("disconnect", "disconnect"), ("takeRecords", "take_records")])
        return code(
            f"observers[$0]?.{js}();", f"if $0 in observers: observers[$0].{py}()", self.slot()
        )

    @statement(weight=4)
    def set_attribute(self):
        target = self.node() if self.chance(0.8) else code("leaf", "leaf")
        return code('$0.setAttribute("title", "x");', '$0.set_attribute("title", "x")', target)

    @statement(weight=2)
    def move_leaf(self):
        if self.chance(0.3):
            return code("leaf.remove();", "leaf.remove()")
        return code("$0.appendChild(leaf);", "$0.append_child(leaf)", self.node())

    @statement(weight=1)
    def move_node(self):
        return code(
            "if (!$1.contains($0)) $0.appendChild($1);",
            "if not $1.contains($0): $0.append_child($1)",
            self.node(),
            self.node(),
        )


class FirefoxGenerator(BrowserGenerator):
    """The same programs, but they keep what `then` and `catch` return.

    Where a statement drops that promise, Firefox doesn't make it, and so never follows a promise
    or thenable that the handler returns. The language allows no such thing, and we don't copy it.
    """

    prelude = (*BrowserGenerator.prelude, Code("let kept;", "pass"))

    def any_statement(self):
        made = super().any_statement()
        is_chain = made.js.startswith(("$0;", "$0.then(", "$0.catch("))
        return replace(made, js=f"kept = {made.js}") if is_chain else made


class TimedGenerator(BrowserGenerator):
    """Adds delays, blocking, frames and idle callbacks, whose order is partly left to chance."""

    def __init__(self, seed):
        kinds = ["timeout", "post_task", "microtask", "yield_then", "post_message", "clear_timer"]
        kinds += ["delayed", "delayed_task", "blocking", "frame", "cancel_frame", "idle"]
        super().__init__(seed, size=6 + seed % 9, only=kinds, throws=False)
        self.weights = {name: getattr(self, name).weight for name in kinds}

    prelude = (*BrowserGenerator.prelude, Code("let frame;", "frame = {}"))

    def opening(self):
        return [self.listen_on(code("ports[0]", "ports[0]"))] if self.chance(0.3) else []

    def closing(self):
        return []

    def delay(self):
        return self.random.choice([7, 18, 29, 33, 44])

    @statement(weight=10)
    def delayed(self):
        parts = self.slot(), self.function(), self.delay()
        js, py = "timers[$0] = setTimeout($1, $2);", "timers[$0] = loop.set_timeout($1, $2)"
        return code(js, py, *parts)

    @statement(weight=3)
    def delayed_task(self):
        return code(
            "scheduler.postTask($0, { priority: $1, delay: $2 });",
            "loop.post_task($0, $1, delay=$2)",
            self.function(),
            self.random.choice(PRIORITIES),
            self.delay(),
        )

    @statement(weight=6)
    def blocking(self):
        return code("block($0);", "loop.block($0)", self.random.choice([3, 24, 60]))

    @statement(weight=12)
    def frame(self):
        return code(
            "frame = requestAnimationFrame($0);",
            "frame[0] = loop.request_animation_frame($0)",
            self.function(),
        )

    @statement(weight=1)
    def cancel_frame(self):
        return code("cancelAnimationFrame(frame);", "loop.cancel_animation_frame(frame.get(0))")

    @statement(weight=5)
    def idle(self):
        return code("requestIdleCallback($0);", "loop.request_idle_callback($0)", self.function())
