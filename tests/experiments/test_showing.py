"""Reports, plots and progress bars, in their less usual shapes."""

import sys
from collections import namedtuple
from types import SimpleNamespace

import pytest

import loopglass as lg
from loopglass.experiments import progress


def race(loop, first=lambda: print("timeout"), second=lambda: print("immediate")):
    loop.set_timeout(first, 0)
    loop.set_immediate(second)


def test_a_long_outcome_is_shown_around_its_first_difference():
    def main(loop):
        print("same\n" * 200, end="")
        race(loop)
        loop.set_timeout(print, 9, "end\n" * 200)

    text = str(lg.explore(main))
    assert "> timeout" in text and "more lines" in text and text.count("same") < 40


def test_one_silent_outcome_that_passes_its_check():
    text = str(lg.explore(lambda loop: None, check=lambda trace: True))
    assert "(nothing printed)" in text and "Every run passed the check." in text
    assert "first difference" not in text


def test_a_search_that_meets_an_endless_run_is_not_complete():
    def main(loop):
        timer = loop.set_timeout(loop.set_interval, 0, int, 1)
        loop.set_immediate(loop.clear_timeout, timer)

    result = lg.explore(main, max_steps=20)
    assert not result.complete and isinstance(result.outcomes[1].error, lg.Runaway)
    assert "every schedule" not in str(result)


def test_sampling_stops_at_a_failure_that_replays():
    def main(loop):
        for name in "abcde":
            loop.fs.read_file(name).then(lambda _, name=name: print(name))

    files = dict.fromkeys("abcde", "")
    result = lg.explore(main, files=files, max_runs=110, check=lambda t: t.output[:2] != ["e", "d"])
    assert lg.simulate(main, files=files, schedule=result.failure.schedule).output[:2] == ["e", "d"]


def test_lines_of_one_callback_cannot_change_places():
    verdict = lg.check_prediction(lambda loop: print("a\nb"), ["b", "a"])
    assert not verdict and "One callback prints both" in str(verdict)


def test_a_page_that_hangs_says_so_in_its_stats_and_row():
    stats = lg.simulate(lambda loop: loop.block(20_000), host="browser").stats
    assert "unresponsive at 15,000 ms" in str(stats)
    assert stats.as_row()["frames_dropped"] == 0


def test_a_named_tuple_gives_columns_and_a_setting_cannot_take_one():
    Pair = namedtuple("Pair", "low high")
    [row] = lg.sweep(lambda size: Pair(size - 1, size + 1), size=[5])
    assert (row["low"], row["high"]) == (4, 6)
    with pytest.raises(ValueError, match="can't be called 'error'"):
        lg.sweep(lambda error: 1, error=[1])


@pytest.mark.parametrize(
    ("places", "scale"), [([1, 10, 100], "log"), (range(20), "linear"), (["x", "y"], "linear")]
)
def test_a_plot_on_given_axes_suits_its_settings(places, scale):
    from matplotlib.figure import Figure

    axes = Figure().add_subplot()
    rows = lg.sweep(lambda at: {"a": 1, "b": None if at == places[0] else 2}, at=places)
    with pytest.raises(ValueError, match="one Axes takes one figure"):
        rows.plot(ax=axes)
    assert rows.plot(y="b", ax=axes) is axes
    assert list(axes.lines[0].get_xdata()) == list(places[1:])
    assert axes.get_xscale() == scale and axes.get_legend() is None


def test_words_cannot_be_plotted():
    with pytest.raises(ValueError, match="nothing to plot"):
        lg.sweep(lambda at: "word", at=[1]).plot()


def test_a_notebook_gets_one_bar_which_is_cleared_at_the_end(monkeypatch):
    shown = []

    def display(data, raw, display_id):
        shown.append(("new", data["text/html"]))
        return SimpleNamespace(update=lambda data, raw: shown.append(("same", data["text/html"])))

    shell = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None))
    monkeypatch.setitem(sys.modules, "IPython", shell)
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr(progress, "monotonic", iter(range(1000)).__next__)
    lg.sweep(lambda at: at, at=[1, 2, 3])
    assert [kind for kind, _ in shown] == ["new"] + ["same"] * (len(shown) - 1)
    assert 'max="3"' in shown[0][1] and shown[-1][1] == ""


def test_a_nameless_callback_is_known_by_what_it_prints():
    result = lg.explore(lambda loop: (loop.set_timeout(print, 0, 2), loop.set_immediate(print, 3)))
    assert "timer callback that prints '2'" in " ".join(str(result).split())
