"""Runs tests against the wheel for Windows in dist/, under Wine.

python -m tests.windows [ARGUMENT...]    pytest's; by default, the tests in selection.txt
"""

import sys

from tests.windows import wine

if __name__ == "__main__":
    try:
        wine.set_up()
        wine.install()
    except ChildProcessError as error:
        sys.exit(str(error))
    arguments = sys.argv[1:] or ["--numprocesses", "auto", "@tests/windows/selection.txt"]
    sys.exit(wine.python("-m", "pytest", "--quiet", *arguments))
