"""A page's folder, its user's clicks, its notes, and the ways to start one."""

import os

import pytest

import loopglass as lg
from loopglass import js
from loopglass.cli import main

BUTTON = """<!doctype html>
<form><input id="name" onfocus="console.log('focus')"></form>
<button id="button"
        onclick="say(event)">Go</button>
<script>
  function say(event) {
    queueMicrotask(() => console.log("microtask"));
    console.log(event.isTrusted, event.timeStamp);
  }
  document.body.addEventListener("click", function heard() { console.log("body") });
</script>
"""


def simulate(source, filename="program.js", click=(), **options):
    program = js.program(source, filename=str(filename), click=click)
    return lg.simulate(program, host="browser", **options)


@pytest.fixture
def site(tmp_path):
    """The program's file. The folder above its own holds `secret.js`."""
    folder = tmp_path / "site"
    (folder / "sub").mkdir(parents=True)
    (tmp_path / "secret.js").write_text("console.log('SECRET')")
    (tmp_path / "site-next-door.js").write_text("console.log('SECRET')")
    (folder / "sub/café 1.txt").write_text("inside")
    (folder / "sub/worker.js").write_text(
        "fetch('café 1.txt').then(r => r.text()).then(postMessage)", "utf-8"
    )
    os.symlink(tmp_path / "secret.js", folder / "link.js")
    os.symlink(tmp_path, folder / "up")
    return folder / "program.js"


def test_nothing_outside_the_folder_is_served(site):
    outside = site.parent.parent / "secret.js"
    urls = [
        *("../secret.js", "/../secret.js", "/%2e%2e/secret.js", "/..%2fsecret.js", "/link.js"),
        *("/sub/..%2F..%2Fsecret.js", "/up/secret.js", "/..%5csecret.js", "/%00", "/sub"),
        *("/..%2fsite-next-door.js", f"/%2f{outside}", str(outside), outside.as_uri()),
    ]
    source = f"""
    const failure = (target) => new Promise((resolve) => {{ target.onerror = resolve }});
    for (const src of {urls}) {{
      const script = Object.assign(document.createElement("script"), {{ src }});
      document.head.append(script);
      Promise.all([
        fetch(src).then(({{ status }}) => status, () => 404),
        import(src).catch(() => 404),
        failure(script),
        failure(new Worker(src)),
      ]).then(([fetched, imported]) => console.log(fetched, imported));
    }}"""
    assert simulate(source, site).output == ["404 404"] * len(urls)


def test_the_folder_answers_what_no_route_does(site):
    source = """
    const show = async (response) => console.log(response.status, await response.text());
    await fetch("sub/café 1.txt").then(show);
    await fetch("sub/worker.js").then(show);
    console.log((await fetch("sub/café 1.txt", { method: "POST" })).status);
    console.log((await fetch("none.txt")).status);
    const worker = new Worker(new URL("sub/worker.js", import.meta.url));
    worker.onmessage = ({ data }) => console.log(data);
    """
    trace = simulate(source, site, routes={"/sub/worker.js": "routed"})
    assert trace.output == ["200 inside", "200 routed", "405", "404", "inside"]
    assert trace.notes == ["/none.txt was a 404: the program's folder has no such file."]


def test_the_folder_is_served_on_the_real_clock(site, capsys):
    source = "fetch('/sub/café 1.txt').then((r) => r.text()).then(console.log)"
    lg.run(js.program(source, filename=str(site)), host="browser")
    assert capsys.readouterr().out == "inside\n"


def test_a_slow_script_holds_up_the_parser_but_no_timer(site):
    site.with_name("slow.js").write_text("console.log('slow', typeof late)")
    html = """<script>setTimeout(() => console.log("timer"), 50)</script>
    <script src="slow.js"></script><p id="late"></p><script>console.log(late.tagName)</script>"""
    trace = simulate(html, site.with_name("page.html"), latency={"/slow.js": 100})
    assert trace.output == ["timer", "slow undefined", "P"]


def test_a_page_that_waits_for_a_click_says_so_until_it_gets_one():
    assert 'click="#button@100"' in simulate(BUTTON, "page.html").notes[1]
    trace = simulate(BUTTON, "page.html", click=["#button@100", "form input@200"])
    assert trace.output == ["true 100", "microtask", "body", "focus", "body"]
    assert not trace.notes
    with pytest.raises(lg.ProgramError, match="no element matches '#buton'"):
        simulate(BUTTON, "page.html", click="#buton@100")
    with pytest.raises(ValueError, match="a selector and a time"):
        js.program(BUTTON, filename="page.html", click="#button")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_steps_and_errors_point_into_the_html(newline):
    html = "\ufeff" + BUTTON.replace("\n", newline)
    trace = simulate(html, "page.html", click="#button@100")
    places = {step.label: step.location for step in trace.steps if step.location}
    lines = {label: place.line for label, place in places.items() if place.file == "page.html"}
    assert (lines["onclick"], lines["(anonymous)"], lines["heard"]) == (4, 7, 10)
    assert trace.sources["page.html"] == BUTTON
    with pytest.raises(lg.ProgramError, match=r"say.no is not a function\n    at page.html:13"):
        simulate(f"{html}<script>{newline}say.no()</script>", "page.html")


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("document.body.ontransitionend = () => {}", '"transitionend", which loopglass never'),
        ("addEventListener('resize', () => {})", '"resize", which loopglass never'),
        ("document.addEventListener('keydown', () => {})", '"keydown" on <document>'),
        ("document.createElement('link').onload = () => {}", '"load" on <link>'),
        ("console.log(document.body.offsetWidth)", "element.offsetWidth"),
        ("console.log(window.innerWidth)", "window.innerWidth"),
        ("document.body.innerHTML = '<iframe></iframe>'", "<iframe>"),
        ("new Image().src = 'ftp://localhost/a.png'", "a.png could not be loaded"),
    ],
)
def test_what_a_browser_would_do_and_we_do_not_is_named(source, named):
    [note] = simulate(source).notes
    assert named in note


def test_without_a_trace_a_note_is_a_warning():
    with pytest.warns(RuntimeWarning, match="transitionend"):
        lg.run(js.program("document.body.ontransitionend = () => {}"), host="browser")


def test_a_page_is_refused_on_node():
    with pytest.raises(lg.ProgramError, match="needs a browser"):
        lg.simulate(js.program(BUTTON, filename="page.html"))


def test_the_command(tmp_path, capsys):
    page = tmp_path / "page.html"
    page.write_text(BUTTON)
    assert main([str(page), "-q"]) == 0
    assert '--click "#button@100"' in capsys.readouterr().err
    assert main([str(page), "-q", "--click", "#button@100"]) == 0
    assert capsys.readouterr().out == "true 100\nmicrotask\nbody\n"


def test_the_magic(tmp_path):
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    from loopglass.cli.magic import register

    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path))
    register(shell)
    trace = shell.run_cell_magic("loopglass", "--html --click #button@100  # a remark", BUTTON)
    assert trace.output == ["true 100", "microtask", "body"]
