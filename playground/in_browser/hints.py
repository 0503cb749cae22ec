"""What to tell a visitor whose program failed, or printed nothing."""

from __future__ import annotations

import re

# The first that matches: its title, the languages that can run it, and a sign of it.
_SIGNS = (
    ("HTML", ("html",), r"\A\s*<[!a-zA-Z]|^\s*<script\b"),
    ("asyncio", ("asyncio",), r"^(import|from) asyncio\b"),
    ("Python", ("py", "asyncio"), r"^\s*(async )?def \w+\(.*:"),
    ("TypeScript", ("ts",), r"\b(let|const|var) \w+: \w|\w: (number|string)[,)]|^interface \w+ {"),
    ("JavaScript", ("js", "ts"), r"\bconsole\.log\(|\) => "),
)
_ADVICE = {
    r"fetch failed(?s:.*)ECONNREFUSED": "A simulation reaches no real server. Give it the answer "
    'under Options, as in --route https://example.com/a "some text"',
    "Cannot find module|No module named": "A program here is one file, with no packages.",
    "^EOFError": "A program here has no input: put the value in its text.",
}


def _language_hint(language: str, source: str) -> str | None:
    if language == "html" and re.search(r"</\w", source):
        return None
    for title, fitting, sign in _SIGNS:
        if re.search(sign, source, re.MULTILINE):
            fits = language in fitting
            return None if fits else f"This looks like {title}. If so, choose that under Language."
    return None


def for_error(language: str, source: str, error: str) -> str | None:
    advice = (text for sign, text in _ADVICE.items() if re.search(sign, error, re.MULTILINE))
    return _language_hint(language, source) or next(advice, None)


def for_silence(language: str, source: str) -> str:
    hint = _language_hint(language, source)
    if not hint and "def main()" in source and len(re.findall(r"\bmain\b", source)) == 1:
        fix = "end with asyncio.run(main())" if language == "asyncio" else "make it main(loop)"
        hint = f"Nothing calls main: {fix}."
    return f"It printed nothing. {hint or ''}".rstrip()
