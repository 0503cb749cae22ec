"""`%%loopglass`, in a shell of this process and in a real kernel."""

import nbclient
import nbconvert
import nbformat
import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import loopglass as lg

QUIZ = """\
async def async1():
    print("async1 start")
    await async2()
    print("async1 end")

async def async2():
    print("async2")

print("script start")
set_timeout(lambda: print("setTimeout"), 0)
async1()
Promise(lambda resolve, _: (print("promise1"), resolve())).then(lambda _: print("promise2"))
print("script end")
"""
# What Node 26 and Chromium print for the same program in JavaScript.
QUIZ_OUTPUT = [
    "script start",
    "async1 start",
    "async2",
    "promise1",
    "script end",
    "async1 end",
    "promise2",
    "setTimeout",
]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    shell.run_line_magic("load_ext", "loopglass")
    return shell


@pytest.fixture
def cell(shell):
    return lambda source, line="": shell.run_cell_magic("loopglass", line, source)


@pytest.mark.parametrize("host", ["node", "browser"])
def test_async_functions_tick_like_javascript(cell, host):
    assert cell(QUIZ, f"--host {host}").output == QUIZ_OUTPUT


def test_a_cell_is_compared_on_several_hosts(cell):
    source = "setTimeout(() => console.log(1));"
    assert list(cell(source, "--js --compare").outputs) == ["node", "node10", "browser", "firefox"]
    comparison = cell(QUIZ, "--compare node,node10")
    assert comparison.outputs["node"] == QUIZ_OUTPUT
    assert comparison.first_difference.rules == ("await_ticks",)
    assert "await_ticks" in comparison._repr_html_()
    for hosts in ("node,node", "node"):
        with pytest.raises(UsageError):
            cell(QUIZ, f"--compare {hosts}")


def test_javascript_cells_keep_their_line_numbers(cell):
    trace = cell("setTimeout(() => console.log(2));\nconsole.log(1);", "--js")
    assert trace.output == ["1", "2"]
    assert trace.steps[1].location.line == 2  # the magic's own line is line 1


def test_a_name_of_the_other_host_says_so(cell):
    with pytest.raises(lg.HostError, match="browser"):
        cell("document.body")


def test_a_function_that_is_already_decorated_takes_no_extra_ticks(cell):
    assert cell(QUIZ.replace("async def", "@loop.async_function\nasync def")).output == QUIZ_OUTPUT


def test_top_level_await_methods_and_async_generators(cell):
    source = """\
class Clock:
    async def wait(self, ms):
        await sleep(ms)
        return loop.now

async def times():
    for ms in (10, 20):
        yield await Clock().wait(ms)

print([round(time) async for time in times()])
print(await spawn(Clock().wait(5)) // 1)
"""
    assert cell(source).output == ["[10, 30]", "35.0"]


def test_the_cell_reads_the_notebook_and_leaves_it_alone(shell, cell):
    shell.user_ns.update(word="kept", settings={"until": 25})
    trace = cell("set_interval(print, 10, word)\nword = 'changed'", "--options settings")
    assert trace.output == ["kept", "kept"]
    assert shell.user_ns["word"] == "kept" and "set_interval" not in shell.user_ns


@pytest.mark.parametrize("line", ["--host deno", "--until soon", "--options missing", "--what"])
def test_a_bad_option_is_a_usage_error(cell, line):
    with pytest.raises(UsageError, match=line.split()[0]):
        cell("pass", line)


def test_a_runaway_is_raised(cell):
    with pytest.raises(lg.Runaway, match="again"):
        cell("def again(): queue_microtask(again)\nagain()", "--max-steps 50")


def test_a_notebook_runs_in_a_kernel_and_exports():
    sources = [
        "%load_ext loopglass",
        "%%loopglass\n" + QUIZ,
        "%%loopglass\nprint('before')\nset_timeout(lambda: 1 / 0)",
        "import loopglass as lg\nloop = lg.Loop(clock='virtual')\n"
        "loop.set_timeout(print, 5, label='<i>')\nloop",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook, allow_errors=True, timeout=120)
    loaded, quiz, (*so_far, error), (table,) = (cell.outputs for cell in notebook.cells)
    assert loaded == []
    for (player, picture, text), printed in (quiz, "async1 end"), (so_far, "before"):
        assert "Event loop player" in player.data["application/javascript"]
        assert printed in picture.data["image/svg+xml"] and printed in text.data["text/plain"]
    assert error.ename == "ZeroDivisionError" and "loopglass/run" not in "".join(error.traceback)
    assert "&lt;i&gt;" in table.data["text/html"]
    exported, _ = nbconvert.HTMLExporter().from_notebook_node(notebook)
    assert exported.count("Event loop player") == 2
    sanitized, _ = nbconvert.HTMLExporter(sanitize_html=True).from_notebook_node(notebook)
    assert "srcdoc" not in sanitized and sanitized.count(' src="data:image/svg+xml') == 2
    assert sanitized.count("queued at") == 2


@pytest.mark.parametrize("source", ["console.log(1)", "setTimeout(() => {}, 0);"])
def test_javascript_in_a_python_cell_is_pointed_to_the_option(cell, source):
    with pytest.raises(UsageError, match="%%loopglass --js"):
        cell(source)


def test_an_async_generator_is_not_told_to_use_a_decorator_that_it_cannot(cell):
    source = "async def g():\n  yield 1\nqueue_microtask(print)\nasync for x in g(): print(x)"
    with pytest.raises(lg.CoroutineOrderError, match="async generator can't"):
        cell(source)
