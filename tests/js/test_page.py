"""The browser's globals, beyond what the random programs use."""

from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js

RECORDED = Path(__file__).with_name("pages")
# What Chromium prints for each.
PAGES = {
    """
    const script = document.createElement("script");
    script.textContent = 'console.log("ran")';
    const early = script.cloneNode(true);
    document.body.append(script);
    document.body.append(script.cloneNode(true));
    console.log("between");
    document.body.append(early);
    const fragment = document.createDocumentFragment();
    fragment.append("text");
    console.log(fragment.cloneNode().childNodes.length, fragment.cloneNode(true).textContent);
    """: ["ran", "between", "ran", "0 text"],
    """
    const list = document.body.appendChild(document.createElement("ul"));
    list.append("text", document.createElement("li"));
    list.lastChild.className = "a b";
    list.lastChild.mine = 1;
    const item = document.querySelector("li.b");
    console.log(item.mine, item.parentNode === list, list.textContent, item.nextSibling === null);
    addEventListener("click", (event) => console.log("window", event.eventPhase), true);
    list.onclick = function (event) { console.log(this === list, event.target === item) };
    item.addEventListener("click", { handleEvent: (event) => console.log(event.type) });
    item.click();
    try { item.appendChild(list) } catch (error) { console.log(error.name) }
    """: ["1 true text true", "window 1", "click", "true true", "HierarchyRequestError"],
    """
    const text = document.createTextNode("a");
    new MutationObserver(([record], observer) => {
      console.log(record.type, record.oldValue, record.target.data);
      observer.disconnect();
    }).observe(text, { characterDataOldValue: true });
    text.data = 2;
    const controller = new AbortController();
    scheduler.postTask(() => {}, { signal: controller.signal }).catch((why) => console.log(why));
    controller.abort("dropped");
    scheduler.postTask(async () => 7).then((value) => console.log(value));
    clearInterval(setTimeout(() => console.log("never")));
    requestIdleCallback((deadline) => console.log(deadline.didTimeout, typeof setImmediate));
    """: ["characterData a 2", "dropped", "7", "false undefined"],
    """
    const request = new XMLHttpRequest();
    request.onreadystatechange = () => console.log(request.readyState, request.status);
    request.onload = () => console.log(request.response.a);
    request.open("GET", 'data:application/json,{"a":"loaded"}');
    request.responseType = "json";
    request.send();
    console.log("sent");
    """: ["1 0", "sent", "2 200", "3 200", "4 200", "loaded"],
    """
    const code = "onmessage = ({ data }) => postMessage([typeof document, data.get(1)])";
    const worker = new Worker(URL.createObjectURL(new Blob([code])));
    worker.onmessage = ({ data }) => { console.log(...data); worker.terminate() };
    worker.postMessage(new Map([[1, "copied"]]));
    """: ["undefined copied"],
    """
    const box = document.createElement("div");
    new MutationObserver((records) => {
      console.log(records.map((record) => record.attributeName).join(), box.getAttribute("style"));
    }).observe(box, { attributes: true });
    box.style.backgroundColor = "red";
    box.style.backgroundColor = "red";
    box.hidden = true;
    queueMicrotask(() => console.log(box.hidden, box.style.backgroundColor));
    """: ["style,hidden background-color: red;", "true red"],
    """
    const box = document.createElement("div"), classes = box.classList;
    new MutationObserver(({ length }) => console.log(length)).observe(box, { attributes: true });
    classes.remove("absent");
    classes.add("a", "b", "a");
    console.log(classes.toggle("a"), classes.toggle("b", true), classes.toggle("c"), box.className);
    box.className = " x  y x";
    console.log(classes.length, classes.contains("y"), [...classes].join());
    for (const bad of ["", "a b"]) try { classes.add(bad) } catch ({ name }) { console.log(name) }
    """: ["false true true b c", "2 true x,y", "SyntaxError", "InvalidCharacterError", "4"],
    """
    const sent = { text: "copied" };
    const hear = ({ data, source }) => console.log(data.text, source === window);
    addEventListener("message", hear, { once: true });
    setTimeout(() => console.log("before"));
    postMessage(sent, "*");
    sent.text = "changed";
    setTimeout(() => console.log("after"));
    queueMicrotask(() => console.log("microtask"));
    """: ["microtask", "before", "copied true", "after"],
    """
    const controller = new TaskController({ priority: "background" }), { signal } = controller;
    const post = (name, options) => scheduler.postTask(() => console.log(name), options);
    signal.onprioritychange = (event) => console.log(event.previousPriority, signal.priority);
    post("oldest");
    post("moved", { signal });
    setTimeout(() => console.log("timer"));
    post("fixed", { signal, priority: "background" });
    post("moved too", { signal });
    post("youngest");
    controller.setPriority("user-visible");
    """: [
        *("background user-visible", "oldest", "moved", "timer", "moved too"),
        *("youngest", "fixed"),
    ],
    """
    const controller = new TaskController({ priority: "user-blocking" });
    scheduler.postTask(async () => {
      await 0;
      const resumed = scheduler.yield();
      scheduler.postTask(() => console.log("plain"));
      scheduler.postTask(() => console.log("background"), { priority: "background" });
      controller.setPriority("background");
      await resumed;
      console.log("resumed");
    }, controller);
    """: ["plain", "resumed", "background"],
    """
    const request = new XMLHttpRequest(), say = console.log;
    for (const name of ["first", "second"]) request.addEventListener("load", (event) => {
      say(name, event.loaded, request.response.byteLength);
      queueMicrotask(() => say("microtask"));
    });
    request.onloadend = () => say(request.getAllResponseHeaders().includes("text/plain"));
    request.open("GET", "data:text/plain,abc");
    request.responseType = "arraybuffer";
    request.send("ignored");
    const box = document.createElement("div");
    box.addEventListener("click", (event) => event.preventDefault(), { passive: true });
    const click = new MouseEvent("click", { cancelable: true, clientX: 3 });
    say(box.dispatchEvent(click), click.clientX, box.style.color === "");
    """: ["true 3 true", "first 3 3", "microtask", "second 3 3", "microtask", "true"],
}


def output(source, **options):
    return lg.simulate(js.program(source), host="browser", **options).output


@pytest.mark.parametrize(("source", "printed"), PAGES.items(), ids=range(len(PAGES)))
def test_page(source, printed):
    assert output(source) == printed


@pytest.mark.chromium
def test_chromium_prints_the_same():
    from tests.chromium.engine import Chromium

    with Chromium() as chromium:
        # Its harness can't see a request or a worker, so a timer holds it until the last line.
        waiting = """
        const [log, timer] = [console.log, setInterval(() => {}, 5)]; let left = %d;
        console.log = (...values) => {
          log(...values);
          if (!--left) { clearInterval(timer); console.log = log }
        };"""
        sources = [waiting % len(printed) + source for source, printed in PAGES.items()]
        assert chromium.run(sources, limit_ms=60_000) == list(PAGES.values())


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*.js")), ids=lambda path: path.name)
def test_pages_recorded_in_chromium(path):
    printed = path.with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    assert lg.simulate(js.load(path), host="browser").output == printed


def test_a_trace_shows_a_moved_task_in_its_new_place():
    source = """
    const controller = new TaskController({ priority: "background" });
    scheduler.postTask(function moved() {}, controller);
    scheduler.postTask(function younger() {});
    controller.setPriority("user-visible");
    """
    trace = lg.simulate(js.program(source), host="browser")
    assert [entry.label for entry in trace.queues_after(0)["task"]] == ["moved", "younger"]
    assert trace.order == ["script", "moved", "younger"]


def test_loading_alerts_and_real_clicks():
    source = """
    var user; console.log(user, window.user === user, self === window);
    onload = () => console.log("load");
    document.addEventListener("DOMContentLoaded", () => alert("parsed"));
    document.body.onclick = (event) => console.log(event.isTrusted, Math.round(event.timeStamp));
    loopglass.click(document.body, 2000);
    """
    assert output(source) == ["undefined true true", "parsed", "load", "true 2000"]


def test_requests_take_their_routes_latencies_and_timeouts():
    source = """
    const say = (what) => console.log(what, Math.round(performance.now()));
    fetch("/slow", { signal: AbortSignal.timeout(50) }).catch((error) => say(error.name));
    fetch("/user").then((response) => response.json()).then(({ name }) => say(name));
    const request = new XMLHttpRequest();
    Object.assign(request, { timeout: 20, ontimeout: () => say("xhr") });
    request.open("GET", "/slow");
    request.send();
    """
    routes, latency = {"/user": {"name": "Ada"}, "/slow": ""}, {"/user": 10, "/slow": 100}
    assert output(source, routes=routes, latency=latency) == ["Ada 10", "xhr 20", "TimeoutError 50"]


def test_the_next_round_of_intervals_comes_before_the_timers_that_they_set():
    source = """
    let count = 0;
    function repeat(name, times, fn = () => {}) {
      const label = name + count++;
      let round = 0;
      const id = setInterval(() => {
        if (++round >= times) clearInterval(id);
        console.log(`${label}.${round}`);
        fn();
      });
    }
    const post = () => scheduler.postTask(() => {}, { priority: "user-blocking" });
    const inner = () => [repeat("d", 2, () => [post(), repeat("e", 3)]), repeat("f", 3)];
    repeat("a", 2, () => repeat("b", 3, () => repeat("c", 1, inner)));
    """
    in_chromium = "e27.2 f20.3 e28.2 e21.3 e22.3 e29.1 e30.1 e31.1"
    assert in_chromium in " ".join(lg.simulate(js.program(source), host="browser").output)


def test_a_task_that_returns_its_own_promise_is_rejected_in_silence():
    source = """
    addEventListener("unhandledrejection", () => console.log("unhandled"));
    addEventListener("rejectionhandled", () => console.log("handled"));
    const task = scheduler.postTask(() => task);
    setTimeout(() => task.catch((error) => console.log(error.name)), 20);
    """
    assert lg.simulate(js.program(source), host="browser").output == ["TypeError"]


def test_an_interval_that_is_newly_clamped_comes_before_the_timer_that_it_sets():
    source = """
    let count = 0;
    function repeat(name, fn) {
      const label = name + count++;
      let round = 0;
      const id = setInterval(() => {
        if (++round >= 3) clearInterval(id);
        console.log(`${label}.${round}`);
        fn();
      });
    }
    function once(name, fn = () => {}) {
      const label = name + count++;
      setTimeout(() => [console.log(label), fn()]);
    }
    const inner = () => [once("d", () => once("e")), repeat("R", () => once("T"))];
    repeat("a", () => once("b", () => once("c", inner)));
    """
    in_chromium = "e18 R14.2 T19 R10.3 T20 T21"
    assert in_chromium in " ".join(lg.simulate(js.program(source), host="browser").output)
