"""The `loopglass` command. Beside it is the cell magic, which has a command line too."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from io import TextIOWrapper

from ..binding.hooks import PACKAGE_PATH
from ..errors import CoroutineOrderError, TraceFileError
from .advice import with_flags
from .options import make_parser, parse
from .program_files import NotAProgram, is_saved_trace
from .running import run_file
from .showing import show_error, show_saved

_INTERRUPTED = 130
# Each is a module of this folder, with a `main(arguments)` of its own.
_SUBCOMMANDS = ("grade", "lessons")


def _build_flags(cflags: bool, libs: bool) -> str:
    import shlex

    package = os.path.dirname(PACKAGE_PATH)
    compiling = [f"-I{os.path.join(package, 'include')}"] if cflags else []
    linking = [f"-L{package}", "-lloopglass", f"-Wl,-rpath,{package}"] if libs else []
    return shlex.join(compiling + linking)


def _let_any_text_out() -> None:
    """On Windows a pipe or a file gets UTF-8, as from Node, and not Python's local code page."""
    is_code_page = os.name == "nt" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and (
            is_code_page or stream.errors == "strict" or stream.encoding == "ascii"
        ):
            stream.reconfigure(
                encoding="utf-8" if is_code_page else None, errors="backslashreplace"
            )


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    _let_any_text_out()
    if arguments and arguments[0] in _SUBCOMMANDS:
        status: int = import_module(f".{arguments[0]}", __name__).main(arguments[1:])
        return status
    parser = make_parser()
    options = parse(parser, arguments)
    if (options.cflags or options.libs) and os.name == "nt":
        parser.error("--cflags and --libs: on Windows there is no library, so compile csrc/ itself")
    try:
        if options.cflags or options.libs:
            print(_build_flags(options.cflags, options.libs))
        elif is_saved_trace(options.file, options.kind):
            show_saved(options)
        else:
            return run_file(options)
    except CoroutineOrderError as error:
        parser.exit(1, f"loopglass: {with_flags(error)}\n")
    except (NotAProgram, TraceFileError) as error:
        parser.exit(2, f"loopglass: {error}\n")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        show_error(error)
        return 1
    return 0
