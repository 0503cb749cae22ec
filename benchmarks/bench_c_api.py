"""Timers through the C API, beside libuv (Debian: libuv1-dev)."""

from .harness import Report, compile_c, output_of


def run(report: Report) -> None:
    program = compile_c("timers.c", "-luv")
    report.table("CPU ns per timer, C API, ten different delays")
    for count in (10_000, 1_000_000, 10_000_000):
        times = [float(word) for word in output_of(program, count).split()]
        for title, ours, libuv in (("set and fired", *times[:2]), ("set and cleared", *times[2:])):
            report.row(f"{count:,} {title}", {"loopglass": ours, "libuv": libuv}, "libuv")
