"""Says which line a long step is busy on."""

from __future__ import annotations

import linecache
import sys
from contextlib import suppress
from types import FrameType

from ..binding.hooks import PACKAGE_PATH
from ..loop import BaseLoop
from ..trace.sites import Location
from ..trace.watch import is_library
from .timeouts import StepLimit


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def someone_is_watching() -> bool:
    return in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


def programs_frames(frame: FrameType | None) -> list[FrameType]:
    """The running step's frames, innermost first, without ours."""
    frames = []
    while frame:
        if not frame.f_code.co_filename.startswith(PACKAGE_PATH):
            frames.append(frame)
        elif frame.f_code.co_name == "_drive":
            break
        frame = frame.f_back
    return frames


def _place(loop: BaseLoop, limit: StepLimit, frame: FrameType | None) -> tuple[str, str]:
    """Words for the innermost line of the user's own, and its text on a line to itself."""
    frames = programs_frames(frame)
    own = [one for one in frames if not is_library(one.f_code.co_filename)]
    # Under another language, a library's frame only does the runtime's chores.
    if found := not own and limit.where and limit.where():
        file, line = found
    elif frame := next(iter(own or frames), None):
        file, line = frame.f_code.co_filename, frame.f_lineno or frame.f_code.co_firstlineno
    else:
        return "", ""
    source = loop.recording and loop.recording.sources.get(file)
    text = "".join(source.split("\n")[line - 1 : line]) if source else linecache.getline(file, line)
    return f" at {Location(file, line)}", text.strip() and f"\n    {text.strip()[:200]}"


def announce(loop: BaseLoop, limit: StepLimit, frame: FrameType | None, seconds: float) -> None:
    # The program may have been interrupted in a write of its own, or have closed the stream.
    with suppress(RuntimeError, ValueError, OSError):
        if someone_is_watching():
            place, text = _place(loop, limit, frame)
            notice = f"a step has been busy for {seconds} s{place}, and has {limit.seconds:g} s"
            print(f"loopglass: {notice} to finish{text}", file=sys.stderr, flush=True)


def complaint(loop: BaseLoop, limit: StepLimit, frame: FrameType | None) -> str:
    place, text = _place(loop, limit, frame)
    return (
        f"one step was still running after {limit.seconds:g} s{place}. No other callback can run "
        f"until it returns. If it only needs longer, raise timeout={text}"
    )
