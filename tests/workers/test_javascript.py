"""A JavaScript worker's events. The orders are Node 26's; events.py compares random programs."""

import json

import pytest

import loopglass as lg
import loopglass.js

BLOCK = "for (const end = Date.now() + 400; Date.now() < end; );"
STOP = "worker.terminate().then((code) => console.log('stopped', code))"


def program(inner, outer=""):
    inner = (
        f"const {{ parentPort: port }} = require('worker_threads'), {{ log }} = console; {inner}"
    )
    return lg.js.program(f"""
        const {{ Worker }} = require("worker_threads");
        const worker = new Worker({json.dumps(inner)}, {{ eval: true }});
        for (const event of ["online", "message", "error", "exit"]) {{
          worker.on(event, (...heard) => {{
            console.log(event, ...heard.map((one) => one.code ?? one.name ?? one));
            process.nextTick(console.log, "t");
          }});
        }}
        {outer}""")


CASES = [
    ("port.postMessage(1)", "", "online|t|message 1|t|exit 0|t"),
    ("port.postMessage(1)", BLOCK, "message 1|online|exit 0|t|t|t"),
    ("port.postMessage(1)", STOP, "exit 0|t|stopped 0"),
    ("port.close(); port.postMessage(1)", "", "online|t|exit 0|t"),
    ("setTimeout(() => { throw 5 }, 50)", "", "online|t|error 5|t|exit 1|t"),
    (
        "setTimeout(() => { throw Object.assign(new Error(), { code: 'E' }) }, 50)",
        "",
        "online|t|error E|t|exit 1|t",
    ),
    (
        "port.once('message', () => port.postMessage('M'));"
        "setImmediate(() => port.postMessage('I'))",
        "worker.postMessage(0)",
        "online|t|message I|t|message M|t|exit 0|t",
    ),
    (
        "process.nextTick(() => port.postMessage('tick')); throw 5",
        "",
        "online|t|message tick|t|error 5|t|exit 1|t",
    ),
    ("let x = ;", "", "online|t|error SyntaxError|t|exit 1|t"),
    (
        "log('a'); log('b'); process.exit(3)",
        f"worker.on('exit', () => {STOP})",
        "online|t|a|b|exit 3|t|stopped undefined",
    ),
    (
        "log('a'); log('b'); port.postMessage(1); for (;;) Date.now()",
        f"worker.on('message', () => {STOP})",
        "online|t|a|message 1|t|exit 1|t|stopped 1",
    ),
]


@pytest.mark.parametrize(("inner", "outer", "order"), CASES)
def test_events_come_in_nodes_order(inner, outer, order):
    assert lg.simulate(program(inner, outer)).output == order.split("|")


def test_explore_finds_the_orders_of_a_busy_machine():
    result = lg.explore(program("port.postMessage(1); throw 5"))
    assert {"|".join(outcome.output) for outcome in result.outcomes} >= {
        "online|t|error 5|t|message 1|t|exit 1|t",
        "online|t|message 1|error 5|exit 1|t|t|t",
    }


def test_output_travels_like_messages(capsys):
    main = lg.js.program("""
        const code = "console.log('a'); console.log('b'); require('worker_threads').parentPort.postMessage('m')";
        new (require("worker_threads").Worker)(code, { eval: true }).on("message", console.log);
    """)  # noqa: E501
    assert lg.simulate(main).output == ["a", "m", "b"]
    found = {"".join(outcome.output) for outcome in lg.explore(main).outcomes}
    assert found == {"amb", "abm", "mab"}
    lg.run(main)
    assert "".join(capsys.readouterr().out.split()) in found


def test_an_option_that_we_lack_is_refused():
    source = "new (require('worker_threads').Worker)('', { eval: true, stdout: true })"
    with pytest.raises(lg.ProgramError, match="'stdout' option is not supported"):
        lg.simulate(lg.js.program(source))
