// The core from Rust, with no header and no crate. docs/c.md explains the calls.
//   rustc --edition 2021 from_rust.rs -C "link-args=$(loopglass --libs)" && ./from_rust
use std::ffi::{c_char, c_int, c_void, CStr};
use std::ptr::null_mut;

type Pointer = *mut c_void;
type Call = unsafe extern "C" fn(Pointer, Pointer, c_int, Pointer, *mut Pointer) -> c_int;
#[repr(C)]
struct Callback([Pointer; 5]);
#[repr(C)]
struct Outcome(c_int, Pointer);
const VALUE: c_int = 0;
const PROMISE: c_int = 2;
const ON_FULFILLED: c_int = 1;
const ALL: c_int = 0;

extern "C" {
    fn lg_version() -> *const c_char;
    fn lg_setup_new() -> Pointer;
    fn lg_setup_set(setup: Pointer, name: *const c_char, value: *const c_char) -> c_int;
    fn lg_setup_bind(setup: Pointer, name: *const c_char, function: Call) -> c_int;
    fn lg_setup_free(setup: Pointer);
    fn lg_loop_open(made: *mut Pointer, setup: Pointer) -> c_int;
    fn lg_loop_run(lp: Pointer, limits: Pointer) -> c_int;
    fn lg_loop_free(lp: Pointer);
    fn lg_callback_for(data: Pointer) -> Callback;
    fn lg_queue_microtask(lp: Pointer, callback: Callback) -> c_int;
    fn lg_next_tick(lp: Pointer, callback: Callback) -> c_int;
    fn lg_timer_new() -> Pointer;
    fn lg_timer_free(lp: Pointer, timer: Pointer) -> c_int;
    fn lg_set_timeout(lp: Pointer, timer: Pointer, ms: f64, callback: Callback) -> c_int;
    fn lg_promise_new(lp: Pointer) -> Pointer;
    fn lg_promise_retain(promise: Pointer);
    fn lg_promise_release(promise: Pointer);
    fn lg_promise_resolve(promise: Pointer, turn: u32, outcome: Outcome) -> c_int;
    fn lg_promise_then(promise: Pointer, on: c_int, callback: Callback, derived: Pointer) -> c_int;
    fn lg_gather_begin(result: Pointer, combinator: c_int, name: Callback) -> c_int;
    fn lg_gather_add(result: Pointer, input: Outcome) -> c_int;
    fn lg_gather_end(result: Pointer) -> c_int;
    fn lg_values_count(values: Pointer) -> usize;
    fn lg_values_at(values: Pointer, index: usize, value: *mut *const c_char) -> c_int;
}

fn check(status: c_int) {
    assert_eq!(status, 0);
}

// Each callback here runs once, so its data is a boxed closure that the call frees.
unsafe fn once(closure: impl FnOnce(Pointer) + 'static) -> Callback {
    let boxed: Box<dyn FnOnce(Pointer)> = Box::new(closure);
    lg_callback_for(Box::into_raw(Box::new(boxed)).cast())
}

unsafe extern "C" fn call(_: Pointer, data: Pointer, _: c_int, input: Pointer, _: *mut Pointer) -> c_int {
    Box::from_raw(data.cast::<Box<dyn FnOnce(Pointer)>>())(input);
    VALUE
}

// A promise that a timer fulfils.
unsafe fn after(lp: Pointer, ms: f64, word: &'static CStr) -> Pointer {
    let (promise, timer) = (lg_promise_new(lp), lg_timer_new());
    let fulfil = once(move |_| {
        println!("timer {ms}");
        check(lg_promise_resolve(promise, 0, Outcome(VALUE, word.as_ptr() as Pointer)));
        check(lg_timer_free(lp, timer));
        lg_promise_release(promise);
    });
    check(lg_set_timeout(lp, timer, ms, fulfil));
    lg_promise_retain(promise);
    promise
}

unsafe fn show_all(values: Pointer) {
    print!("all");
    for index in 0..lg_values_count(values) {
        let mut word = std::ptr::null();
        check(lg_values_at(values, index, &mut word));
        print!(" {}", CStr::from_ptr(word).to_string_lossy());
    }
    println!();
}

fn main() {
    unsafe {
        let (setup, mut lp) = (lg_setup_new(), null_mut());
        check(lg_setup_set(setup, c"clock".as_ptr(), c"virtual".as_ptr()));
        check(lg_setup_bind(setup, c"call".as_ptr(), call));
        check(lg_loop_open(&mut lp, setup));
        lg_setup_free(setup);

        println!("loopglass {}", CStr::from_ptr(lg_version()).to_string_lossy());
        check(lg_queue_microtask(lp, once(|_| println!("microtask"))));
        check(lg_next_tick(lp, once(|_| println!("tick"))));
        let both = lg_promise_new(lp);
        check(lg_gather_begin(both, ALL, Callback([null_mut(); 5])));
        check(lg_gather_add(both, Outcome(PROMISE, after(lp, 20.0, c"slow"))));
        check(lg_gather_add(both, Outcome(PROMISE, after(lp, 10.0, c"quick"))));
        check(lg_gather_end(both));
        check(lg_promise_then(both, ON_FULFILLED, once(|values| show_all(values)), null_mut()));
        lg_promise_release(both);
        check(lg_loop_run(lp, null_mut()));
        lg_loop_free(lp);
    }
}
