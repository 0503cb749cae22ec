"""Whole pages, against what Chromium printed: `python -m tests.browser.pages FOLDER --record`."""

from pathlib import Path

import pytest

from tests.browser.pages import outcome_of

RECORDED = sorted(Path(__file__).parent.glob("*/*.txt"))
NAMED_AS_UNSUPPORTED = {"transition"}


@pytest.mark.parametrize("printed", RECORDED, ids=lambda path: path.stem)
def test_it_prints_what_chromium_printed(printed):
    [program] = (path for path in printed.parent.glob(f"{printed.stem}.*") if path != printed)
    outcome, lines = outcome_of(program)
    assert outcome == ("named" if printed.stem in NAMED_AS_UNSUPPORTED else "same"), lines
