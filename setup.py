"""Builds libloopglass, which holds no Python, and the CFFI module that links to it.

On Windows and under Emscripten the two are one module.
"""

import os
import runpy
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# A cross build names its target in _PYTHON_HOST_PLATFORM.
TARGET = sysconfig.get_platform()
MACOS = TARGET.startswith("macosx")
WINDOWS = TARGET.startswith(("win", "mingw"))
WASM = TARGET.endswith("wasm32")
LIBRARY = "libloopglass.dylib" if MACOS else "libloopglass.so"
FLAGS = ["-fvisibility=hidden"]
if not (MACOS or WINDOWS or WASM):
    FLAGS += ["-fno-plt", "-fno-semantic-interposition"]


def files(folder, pattern):
    return sorted(str(path) for path in Path(folder).rglob(pattern))


core = Extension(
    "loopglass.libloopglass",
    files("csrc", "*.c"),
    depends=files("csrc", "*.h"),
    include_dirs=["csrc"],
    define_macros=[("_DARWIN_C_SOURCE" if MACOS else "_GNU_SOURCE", None)],
    extra_compile_args=["-std=c11", "-pthread", *FLAGS],
    extra_link_args=["-pthread", f"-Wl,-install_name,@rpath/{LIBRARY}"]
    if MACOS
    else ["-pthread", f"-Wl,-soname,{LIBRARY}", "-Wl,-Bsymbolic"],
)
native = Extension(
    "loopglass._native",
    files("python/native", "*.c"),
    depends=[*files("python/native", "*.h"), *core.depends],
    include_dirs=["csrc"],
    define_macros=[("_CFFI_NO_LIMITED_API", None)],
    # As a plain include folder, it would hide the <io.h> of Windows.
    extra_compile_args=["-iquote", "python/native", *FLAGS],
)
if WINDOWS or WASM:
    extensions = [native]
    native.sources += core.sources
    native.libraries = ["ws2_32"] if WINDOWS else []
    native.extra_compile_args.append("-O2")  # setuptools gives MinGW only -O
else:
    extensions = [core, native]
    native.libraries = ["loopglass"]
    native.extra_link_args = ["-Wl,-rpath," + ("@loader_path" if MACOS else "$ORIGIN")]


def zig_for_windows():
    """The command for Zig's C compiler, which pip installs for a build on Windows."""
    import ziglang

    cpu = {"win-amd64": "x86_64", "win-arm64": "aarch64", "win32": "x86"}[TARGET]
    zig = Path(ziglang.__file__).with_name("zig.exe").as_posix()
    return f'"{zig}" cc -target {cpu}-windows-gnu -DNDEBUG'


class Build(build_ext):
    def finalize_options(self):
        super().finalize_options()
        if os.name == "nt" and not self.compiler:
            self.compiler = "mingw32"  # It runs CC: the sources aren't written for MSVC.
            os.environ["CC"] = os.environ.get("CC") or zig_for_windows()

    def get_ext_filename(self, fullname):
        path = Path(super().get_ext_filename(fullname))
        return str(path.with_name(LIBRARY) if fullname.endswith("libloopglass") else path)

    def build_extensions(self):
        package = Path(self.get_ext_fullpath(native.name)).parent
        source = Path(self.build_temp, "_native.c")
        runpy.run_path("python/native/build.py")["write_source"](source)
        native.sources.append(str(source))
        native.library_dirs.append(str(package))
        self.compile_in_parallel()
        if core not in extensions:
            self.build_extension(native)
            return
        # The building interpreter's own library folder has no place in a wheel.
        linker = [word for word in self.compiler.linker_so if not word.startswith("-Wl,-rpath")]
        # A macOS bundle can't be linked to.
        self.compiler.linker_so = ["-dynamiclib" if word == "-bundle" else word for word in linker]
        self.build_extension(core)
        self.compiler.linker_so = linker
        self.build_extension(native)

    def compile_in_parallel(self):
        compile_some = self.compiler.compile

        def compile_all(sources, **options):
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return list(pool.map(lambda one: compile_some([one], **options)[0], sources))

        self.compiler.compile = compile_all

    def run(self):
        super().run()
        include = Path(self.get_ext_fullpath(native.name)).parent / "include"
        for header in [Path("csrc/loopglass.h"), *Path("csrc/loopglass").glob("*.h")]:
            target = include / header.relative_to("csrc")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(header, target)


class BuildWithCourse(build_py):
    def run(self):
        super().run()
        if self.editable_mode:
            return
        course_files = runpy.run_path("python/loopglass/cli/lessons.py")["course_files"]
        for name, content in course_files(Path("examples").resolve()).items():
            target = Path(self.build_lib, "loopglass/course", name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


setup(ext_modules=extensions, cmdclass={"build_ext": Build, "build_py": BuildWithCourse})
