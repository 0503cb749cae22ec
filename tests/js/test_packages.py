"""Short programs on well-known packages print what real Node prints. They are in packages/."""

import shutil
import subprocess
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

from .npm import installed

pytestmark = pytest.mark.node
PACKAGES = [
    "async@3.2.6",
    "bluebird@3.7.2",
    "bottleneck@2.19.5",
    "dataloader@2.2.3",
    "debug@4.4.3",
    "lodash@4.18.1",
    "p-limit@7.3.3",
    "p-queue@10.0.0",
    "p-retry@9.0.0",
    "rxjs@7.8.2",
]
PROGRAMS = sorted(Path(__file__).with_name("packages").iterdir())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_it_prints_what_node_prints(program, tmp_path):
    (tmp_path / "node_modules").symlink_to(installed("packages-1", *PACKAGES) / "node_modules")
    path = shutil.copy(program, tmp_path)
    printed = subprocess.check_output([find_node(), path], encoding="utf-8").splitlines()
    assert len(printed) > 3
    assert lg.simulate(js.load(path), stack=False).output == printed
