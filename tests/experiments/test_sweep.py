from concurrent.futures import ThreadPoolExecutor

import pytest

import loopglass as lg
from tests.experiments.programs import pool_jobs


def test_one_row_for_each_run_failed_or_not():
    rows = lg.sweep(lambda a, b, repeat: {"ratio": a / b + repeat}, a=6, b=[2, 0], repeats=2)
    assert [(row["b"], row["ratio"]) for row in rows] == [(2, 3), (2, 4), (0, None), (0, None)]
    assert rows[0] == {"a": 6, "b": 2, "repeat": 0, "ratio": 3, "error": None}
    assert "ZeroDivisionError" in rows[2]["error"]
    assert "2 of 4 runs failed" in str(rows)
    assert list(rows.to_dataframe().columns) == ["a", "b", "repeat", "ratio", "error"]


def test_a_program_is_simulated_with_its_options():
    rows = lg.sweep(pool_jobs, jobs=[4, 8], pool_size=[1, 4])
    assert [row["duration"] for row in rows] == pytest.approx([40, 10, 80, 20], abs=0.1)


@pytest.mark.parametrize("threads", [0, 1])
def test_ctrl_c_keeps_the_finished_rows(threads, capsys):
    def experiment(n):
        if n >= 3:
            raise KeyboardInterrupt
        return n

    with ThreadPoolExecutor(1) as pool:
        rows = lg.sweep(experiment, n=range(9), executor=pool if threads else None, progress=True)
    assert ([row["result"] for row in rows], rows.interrupted) == ([0, 1, 2], True)
    assert "of 9 runs" in capsys.readouterr().err


def test_plot_draws_a_line_for_each_other_setting():
    from matplotlib.figure import Figure

    rows = lg.sweep(lambda x, k, repeat: x * k + repeat, x=[1, 2], k=[1, 10], repeats=3)
    ax = rows.plot(ax=Figure().add_subplot())
    assert {line.get_label(): list(line.get_ydata()) for line in ax.lines} == {
        "k = 1": [2, 3],
        "k = 10": [11, 21],
    }
    with pytest.raises(ValueError, match="no column"):
        rows.plot(y="nothing")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": []}, "no values"),
        ({"m": [1]}, "doesn't fit"),
        ({"n": range(10**12)}, "at most"),
        ({"n": [1], "repeats": 0}, "repeats must be"),
        ({"n": [1], "executor": ThreadPoolExecutor}, "executor needs"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lg.sweep(lambda n: n, **settings)


def test_a_plot_shows_zero():
    from matplotlib.figure import Figure

    ax = lg.sweep(lambda n: 1000 + n, n=[1, 100]).plot(ax=Figure().add_subplot())
    assert ax.get_ylim()[0] <= 0 < ax.get_xlim()[0]


def test_a_plot_of_failed_runs_names_the_error():
    with pytest.raises(ValueError, match=r"every run failed.*ZeroDivisionError"):
        lg.sweep(lambda n: n / 0, n=[1, 2]).plot()


def test_each_repeat_has_its_own_seed_and_all_settings_share_it():
    def main(loop, scale):
        loop.block(1000 * loop.random.random() * scale)

    rows = lg.sweep(main, scale=[1, 2], repeats=4, costs=False, jitter=0)
    durations = [row["duration"] for row in rows]
    assert len(set(durations[:4])) == 4
    assert durations[4:] == pytest.approx([2 * ms for ms in durations[:4]], abs=0.01)
    assert [row["result"] for row in lg.sweep(lambda seed: seed, repeats=3)] == [0, 1, 2]


@pytest.mark.parametrize(("repeats", "t"), [(2, 12.706), (3, 4.303), (10, 2.262), (31, 2.042)])
def test_the_table_gives_students_interval(repeats, t):
    """The values of t are those of the printed tables."""
    rows = lg.sweep(lambda n, repeat: n + repeat, n=[0, 100], repeats=repeats)
    mean, margin = (repeats - 1) / 2, t * ((repeats + 1) / 12) ** 0.5
    assert rows.summary()[1] == pytest.approx(
        {"n": 100, "runs": repeats, "result": 100 + mean, "result_margin": margin}, rel=1e-3
    )
    assert f"{mean:.4g} ± {margin:.2g}" in str(rows)
