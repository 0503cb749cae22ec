import pytest

import loopglass as lg
from loopglass import js
from loopglass.cli import main as command

SOURCE = """for (const name of ["<a>", "b"]) setTimeout(() => {
  console.log(name);
  Promise.resolve().then(() => console.log(`after ${name}`));
});"""


def test_the_first_difference_and_its_rule():
    comparison = lg.compare(js.program(SOURCE))
    assert comparison.outputs["node10"] == ["<a>", "b", "after <a>", "after b"]
    assert [difference[:3] for difference in comparison.differences] == [
        (("node", "node10"), 2, ("drain",))
    ]
    assert "'callback' against 'batch'" in str(comparison)
    assert "<a>" not in comparison._repr_html_()


def test_firefox_is_set_against_chromium():
    comparison = lg.compare(
        js.program("""const { port1, port2 } = new MessageChannel();
        port2.onmessage = () => { console.log("message"); port2.close(); };
        setTimeout(() => {});
        port1.postMessage(0);
        setTimeout(() => console.log("timer"));""")
    )
    difference = comparison.differences[-1]
    assert difference[:3] == (("browser", "firefox"), 1, ("timer_batch",))
    assert "runs oldest first" in difference.explanation


def test_hosts_that_agree_and_a_host_that_fails():
    def main(loop):
        loop.next_tick(print, "tick")

    assert lg.compare(main, ["node", lg.Rules("node", microtask_budget=9)]).same
    comparison = lg.compare(main, ["node", "firefox"])
    assert "next_tick exists only in Node" in comparison.errors["firefox"]
    assert comparison.first_difference.line == 1


@pytest.mark.parametrize("hosts", ["node", ["node"], ["node", lg.Rules("node")], ["node", "deno"]])
def test_bad_hosts(hosts):
    with pytest.raises((TypeError, ValueError), match="host"):
        lg.compare(print, hosts)


def test_an_answer_that_is_right_for_another_engine():
    verdict = lg.check_prediction(js.program(SOURCE), ["<a>", "b", "after <a>", "after b"])
    assert not verdict.correct
    assert (verdict.right_for, "right for Node 10" in verdict.message) == (("node10",), True)
    assert lg.check_prediction(js.program(SOURCE), ["b"]).right_for == ()


def test_the_command(tmp_path, capsys):
    (file := tmp_path / "timers.js").write_text(SOURCE)
    assert command([str(file), "--compare", "node,node10"]) == 0
    assert "first differ at line 2" in capsys.readouterr().out
    assert command([str(file), "-q", "--rule", "drain=batch"]) == 0
    assert capsys.readouterr().out == "<a>\nb\nafter <a>\nafter b\n"


@pytest.mark.parametrize(("hosts", "fault"), [("node,node", "twice"), ("node", "a second host")])
def test_the_command_needs_hosts_that_differ(tmp_path, capsys, hosts, fault):
    (file := tmp_path / "timers.js").write_text(SOURCE)
    with pytest.raises(SystemExit, match="2"):
        command([str(file), "--compare", hosts])
    assert fault in capsys.readouterr().err
