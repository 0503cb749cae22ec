"""Skips, on Windows, those tests in selection.txt that can't pass there."""

import os
import re

import pytest

# Each reason, with patterns for the names of its tests.
LEFT_OUT = {
    "uses a signal, pipe, link or file that only POSIX has": [
        "test_a_file_that_reports_size_zero",
        "test_a_link_a_mode_and_a_pipe",
        "test_a_named_pipe",
        "test_ctrl_c_stops_a_worker",
        "test_streams_on_descriptors",
        "test_work_that_ends_between_two_runs_is_delivered_under_asyncio",
        r"refused_by_name\[create_unix",
    ],
    "expects the paths or the errors of POSIX": [
        "test_errors_are_the_usual_ones_and_name_the_file",
        r"test_like_node.*\b(pathroot.cjs|values.js)",
    ],
    "expects ASCII, where a pipe gets UTF-8": ["test_an_ascii_locale_loses_no_output"],
    "only a signal stops a regular expression": [r"test_timeout.*(backtracks|regular|repeat)"],
    "uses what is refused on Windows": [
        "test_a_c_program_links",
        "test_output_travels_like_messages",
        "test_servers_share_a_port",
        r"test_on_the_real_clock\[workers.js",
    ],
    "Wine reports a reset as the end of the stream": [r"test_a_reset_connection\[poll"],
}


def pytest_collection_modifyitems(items):
    for item in items if os.name == "nt" else ():
        for reason, patterns in LEFT_OUT.items():
            if re.search("|".join(patterns), item.nodeid):
                item.add_marker(pytest.mark.skip(reason))
