"""The package's advice names keywords. At a command line they are flags."""

from __future__ import annotations

import re

# Only whole phrases of the package's own are changed, so that a program's text stays as it is.
_FLAGS = {
    r"(choose \w+ with) host=['\"](\w+)['\"]": r"\1 --host \2",
    r'(on this host: use) host="asyncio"': r"\1 --host asyncio",
    r"pass inline=True": "pass --inline",
    r"(100 ms, pass) click=": r"\1 --click ",
    r"pass until=": "pass --until",
    r"raise max_steps=": "raise --max-steps",
    r"raise timeout=(?=\d)": "raise --timeout ",
    r"raise timeout=": "raise --timeout",
    r"Raise max_runs": "Raise --max-runs",
    r"drop costs=False": "drop --no-costs",
    r"pass schedule= (to replay a run or) seed=": r"pass --schedule \1 --seed",
    r"neither routes= nor": "neither a --route nor",
    r"is not in routes=": "has no --route",
    r", all in \.outcomes": ": --only compares less",
    r"; for more, pass a larger number as stack=": "",
    r" For more, raise max_events=\.": "",
}


def with_flags(advice: object) -> str:
    text = str(advice)
    # Each phrase above has to hold one of these. That spares most runs compiling them all.
    if not re.search(r"=|max_runs|\.outcomes", text):
        return text
    for keywords, flags in _FLAGS.items():
        text = re.sub(keywords, flags, text)
    return text
