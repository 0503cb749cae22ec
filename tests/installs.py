"""Installs loopglass into a clean environment and uses it there, outside the checkout.

python -m tests.installs SOURCE...    each a folder, an sdist, a wheel or a git URL
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def check_install(source, python=sys.executable):
    with tempfile.TemporaryDirectory() as folder:

        def run(*command, **variables):
            environment = {**os.environ, **variables}
            environment.pop("PYTHONPATH", None)
            return subprocess.check_output(command, cwd=folder, env=environment, text=True)

        run(python, "-m", "venv", "venv")
        no_compiler = {"CC": "false"} if source.endswith(".whl") else {}
        run("venv/bin/pip", "install", "--quiet", source, **no_compiler)

        readme = (ROOT / "README.md").read_text("utf-8")
        example = re.findall(r"^```python\n(.*?)^```$", readme, re.M | re.S)[0]
        assert "['script', 'tick', 'promise', 'timeout']" in run("venv/bin/python", "-c", example)
        run("venv/bin/loopglass", ROOT / "examples/demo.py", "--html", "player.html")
        assert "<script" in Path(folder, "player.html").read_text("utf-8")

        (native,) = Path(folder).glob("venv/lib/*/site-packages/loopglass/_native.*.so")
        for library in native.parent.glob("*.so") if sys.platform == "linux" else []:
            search_paths = re.findall(r"PATH.*\[(.*)\]", run("readelf", "--dynamic", library))
            assert set(search_paths) <= {"$ORIGIN"}

        run("venv/bin/loopglass", "lessons", "course")
        wanted = {"*.ipynb": 9, "checks.py": 1, "solutions/*.md": 9, "experiments/*.py": 5}
        assert {kind: len(list(Path(folder, "course").glob(kind))) for kind in wanted} == wanted

        flags = shlex.split(run("venv/bin/loopglass", "--cflags", "--libs"))
        run("cc", ROOT / "examples/c/order.c", "-o", "order", *flags)
        assert run("./order").splitlines()[-1] == "timeout"


if __name__ == "__main__":
    for source in sys.argv[1:]:
        check_install(source if "://" in source else str(Path(source).resolve()))
        print("works:", source)
