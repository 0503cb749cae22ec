"""Writes dist/site/."""

from __future__ import annotations

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from . import course_files, page_files, toolchain, wheels
from .toolchain import ROOT

SITE = ROOT / "dist/site"


def main() -> None:
    toolchain.set_up()
    with ThreadPoolExecutor() as pool:
        node_modules = pool.submit(toolchain.set_up_node_modules)
        kernel = pool.submit(course_files.kernel_wheels)
        packages = wheels.wheels_of(wheels.dependency_pins())
        packages.append(wheels.loopglass_wheel(ROOT / "build/site"))
        node_modules.result()
    shutil.rmtree(SITE, ignore_errors=True)
    page_files.write(SITE, packages)
    course_files.write(SITE, [*packages, *kernel.result()])
    print(f"Wrote {SITE}. To try it: python3 -m http.server --directory dist/site")


if __name__ == "__main__":
    try:
        main()
    except ChildProcessError as error:
        sys.exit(str(error))
