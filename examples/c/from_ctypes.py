"""The core from Python's ctypes, with no header and no compiler. docs/c.md explains the calls.

python from_ctypes.py path/to/libloopglass.so
"""

import sys
from ctypes import (
    POINTER,
    PYFUNCTYPE,
    PyDLL,
    Structure,
    byref,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_void_p,
    py_object,
    pythonapi,
)

VALUE, THROW, PROMISE = range(3)
ON_FULFILLED, ALL = 1, 0


class Callback(Structure):
    _fields_ = (("pointers", c_void_p * 5),)


class Result(Structure):
    _fields_ = (("kind", c_int), ("value", c_void_p))


class Pointer(c_void_p):
    """ctypes would turn a plain c_void_p that a function returns into an int."""


lg = PyDLL(sys.argv[1])  # It keeps the GIL, which Py_IncRef needs.
lg.lg_version.restype = lg.lg_strerror.restype = c_char_p
lg.lg_setup_new.restype = lg.lg_timer_new.restype = lg.lg_promise_new.restype = Pointer
lg.lg_callback_for.restype = Callback


def check(status):
    if status < 0:
        raise OSError(lg.lg_strerror(status).decode())


def give(value):
    """Each of the core's values is a Python object, and this makes a reference for it to own."""
    pythonapi.Py_IncRef(py_object(value))
    return c_void_p(id(value))


def borrow(address):
    return py_object.from_buffer(c_void_p(address)).value if address else None


@PYFUNCTYPE(c_int, c_void_p, py_object, c_int, c_void_p, POINTER(c_void_p))
def call(_loop, function, _kind, argument, result):
    try:
        kind, outcome = VALUE, function(borrow(argument))
    except Exception as error:
        kind, outcome = THROW, error
    result[0] = give(outcome)
    return kind


@PYFUNCTYPE(c_void_p, c_void_p, c_int, POINTER(Result), c_size_t)
def make(_loop, _what, items, count):
    return give([borrow(item.value) for item in items[:count]]).value


def callback(function):
    return lg.lg_callback_for(give(function))


def after(ms, value):
    """A promise that a timer fulfils."""
    promise, timer = lg.lg_promise_new(loop), lg.lg_timer_new()

    def fulfil(_):
        print("timer", ms)
        check(lg.lg_promise_resolve(promise, 0, Result(VALUE, give(value))))
        check(lg.lg_timer_free(loop, timer))
        lg.lg_promise_release(promise)

    check(lg.lg_set_timeout(loop, timer, c_double(ms), callback(fulfil)))
    lg.lg_promise_retain(promise)
    return promise


setup, loop = lg.lg_setup_new(), Pointer()
check(lg.lg_setup_set(setup, b"clock", b"virtual"))
check(lg.lg_setup_bind(setup, b"call", call))
check(lg.lg_setup_bind(setup, b"make", make))
check(lg.lg_setup_bind(setup, b"retain", pythonapi.Py_IncRef))
check(lg.lg_setup_bind(setup, b"release", pythonapi.Py_DecRef))
check(lg.lg_loop_open(byref(loop), setup))
lg.lg_setup_free(setup)

print("loopglass", lg.lg_version().decode())
check(lg.lg_queue_microtask(loop, callback(lambda _: print("microtask"))))
check(lg.lg_next_tick(loop, callback(lambda _: print("tick"))))
both = lg.lg_promise_new(loop)
check(lg.lg_gather_begin(both, ALL, Callback()))
for one in after(20, "slow"), after(10, "quick"):
    check(lg.lg_gather_add(both, Result(PROMISE, one)))
check(lg.lg_gather_end(both))
check(lg.lg_promise_then(both, ON_FULFILLED, callback(lambda got: print("all", *got)), None))
lg.lg_promise_release(both)
stop = lg.lg_loop_run(loop, None)
lg.lg_loop_free(loop)
sys.exit(stop)
