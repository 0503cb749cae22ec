"""Writes the C source of loopglass._native, with CFFI's declarations taken from the headers."""

import re
from pathlib import Path

from cffi import FFI

HERE = Path(__file__).parent
CORE = HERE.parent.parent / "csrc"

# The core calls back into Python for every job, so a CFFI call keeps the GIL. The binding's
# before_wait gives it up, just for as long as the loop sleeps.
PREAMBLE = """
#include "glue.h"
#undef Py_BEGIN_ALLOW_THREADS
#undef Py_END_ALLOW_THREADS
#define Py_BEGIN_ALLOW_THREADS {
#define Py_END_ALLOW_THREADS }

/* CFFI declares that its modules need no GIL, but the binding's state is guarded by it. */
#ifdef Py_GIL_DISABLED
static PyObject *needing_gil(PyObject *module) {
  if (module) PyUnstable_Module_SetGIL(module, Py_MOD_GIL_USED);
  return module;
}
#define _cffi_init(...) needing_gil(_cffi_init(__VA_ARGS__))
#endif
"""


def with_includes(header: Path, seen: set[Path]) -> str:
    if header in seen:
        return ""
    seen.add(header)

    def included(match: re.Match[str]) -> str:
        beside = header.parent / match[1]
        return with_includes((beside if beside.exists() else CORE / match[1]).resolve(), seen)

    return re.sub(r'^#include "(.+)"$', included, header.read_text("utf-8"), flags=re.M)


def declarations() -> str:
    text = with_includes(HERE / "glue.h", set())
    text = re.sub(r"/\* private \*/.*?^}", "...;\n}", text, flags=re.M | re.S)
    text = re.sub(r"^#ifdef __cplusplus.*?^#endif", "", text, flags=re.M | re.S)
    text = text.replace("\\\n", "")
    constants = re.findall(r"^#define (\w+) +\S", text, flags=re.M)
    text = re.sub(r"^#.*$", "", text, flags=re.M)
    return text + "".join(f"#define {name} ...\n" for name in constants)


def write_source(path: Path) -> None:
    ffi = FFI()
    ffi.cdef(declarations())
    ffi.set_source("loopglass._native", PREAMBLE)
    path.parent.mkdir(parents=True, exist_ok=True)
    ffi.emit_c_code(str(path))
