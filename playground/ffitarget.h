/* What libffi's ffi.h needs to know of Pyodide, which holds libffi but comes without headers. */
#pragma once

typedef unsigned long ffi_arg;
typedef long ffi_sarg;
typedef enum ffi_abi { FFI_FIRST_ABI = 0, FFI_DEFAULT_ABI = 2, FFI_LAST_ABI = 3 } ffi_abi;

#define FFI_CLOSURES 1
#define FFI_TRAMPOLINE_SIZE 4
#define FFI_EXTRA_CIF_FIELDS unsigned nfixedargs
