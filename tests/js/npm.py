"""Outside packages for the tests, installed from npm on first use."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.oracle.real_node import find_node


def installed(name, *packages):
    """A folder whose node_modules has the packages. Give a new name when their versions change."""
    folder = Path.home() / ".cache" / "loopglass" / name
    if not (folder / "node_modules").is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Other test processes must never see a folder that is half filled.
        draft = tempfile.mkdtemp(dir=folder.parent)
        install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix"]
        path = f"{Path(find_node()).parent}{os.pathsep}{os.environ['PATH']}"
        try:
            subprocess.run(
                [*install, draft, *packages], check=True, env={**os.environ, "PATH": path}
            )
            os.rename(draft, folder)
        except OSError:
            if not (folder / "node_modules").is_dir():
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder
