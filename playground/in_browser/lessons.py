"""An IPython extension for the lessons in JupyterLite.

A cell that needs what a browser lacks says so in one line, and Run All goes on past it.
"""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, NoReturn

import loopglass as lg

from . import pbkdf2


class NotInBrowser(Exception):
    """Its text says what is missing."""


class _Absent(ModuleType):
    """A package that can be imported, as each lesson's first cell does, but not used."""

    __path__ = ()  # type: ignore[assignment]

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotInBrowser(f"The rest of this cell needs {self.__name__.partition('.')[0]}")


def _cluster(*_: object, **__: object) -> NoReturn:
    raise NotInBrowser("This cell needs real processes")


def _say(shell: Any, kind: type, error: BaseException, *_: object, **__: object) -> list[str]:
    print(f"{error}, so it runs only where loopglass is installed, and not in a browser.")
    return []


def load_ipython_extension(shell: Any) -> None:
    for name in ("matplotlib", "matplotlib.pyplot", "pandas"):
        sys.modules[name] = _Absent(name)
    vars(sys.modules["matplotlib"])["pyplot"] = sys.modules["matplotlib.pyplot"]
    lg.cluster = _cluster
    pbkdf2.add_to_hashlib()
    shell.set_custom_exc((NotInBrowser,), _say)
