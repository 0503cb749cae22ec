import gc
import weakref

import pytest

import loopglass as lg


def test_abort_calls_each_listener_once_and_at_once(loop):
    controller, heard = loop.AbortController(), []
    signal = controller.signal
    signal.add_event_listener("abort", lambda: signal.remove_event_listener("abort", pytest.fail))
    signal.add_event_listener("abort", pytest.fail)
    signal.add_event_listener("abort", heard.append)
    signal.add_event_listener("abort", heard.append)
    signal.throw_if_aborted()
    controller.abort()
    controller.abort("again")
    assert [(event.type, event.target) for event in heard] == [("abort", signal)]
    with pytest.raises(lg.AbortError):
        signal.throw_if_aborted()


def test_node_throws_a_listeners_error_in_a_tick():
    def main(loop):
        loop.on("uncaught_exception", lambda error: print(type(error).__name__))
        controller = loop.AbortController()
        controller.signal.add_event_listener("abort", lambda: 1 / 0)
        controller.signal.add_event_listener("abort", lambda: print("second"))
        controller.abort()
        print("script")

    assert lg.simulate(main).output == ["second", "script", "ZeroDivisionError"]


def test_a_timeout_signal_fires_but_does_not_keep_node_alive(loop):
    early, late = loop.AbortSignal.timeout(10), loop.AbortSignal.timeout(50)
    late.add_event_listener("abort", pytest.fail)
    loop.sleep(20)
    loop.run()
    assert isinstance(early.reason, TimeoutError)
    assert not late.aborted


def test_any_is_aborted_before_the_sources_listeners_run_and_heard_after_them(loop):
    controller, heard = loop.AbortController(), []
    both = loop.AbortSignal.any([loop.AbortSignal.any([controller.signal])])
    both.add_event_listener("abort", lambda: heard.append("follower"))
    controller.signal.add_event_listener("abort", lambda: heard.append(both.reason))
    controller.abort("why")
    assert heard == ["why", "follower"]
    assert loop.AbortSignal.any([both]).reason == "why"


def test_a_source_keeps_only_the_followers_that_are_listened_to(loop):
    controller, heard = loop.AbortController(), []
    unheard = weakref.ref(loop.AbortSignal.any([controller.signal]))
    loop.AbortSignal.any([controller.signal]).add_event_listener("abort", heard.append)
    gc.collect()
    controller.abort()
    assert unheard() is None
    assert len(heard) == 1


def test_a_signal_is_an_event_target(loop):
    controller, other, heard = loop.AbortController(), loop.AbortController(), []
    signal = controller.signal
    signal.add_event_listener("abort", pytest.fail, signal=other.signal)
    signal.add_event_listener("abort", lambda event: heard.append(event.is_trusted))
    signal.add_event_listener("abort", lambda event: event.stop_immediate_propagation())
    signal.add_event_listener("abort", lambda: pytest.fail("stopped"))
    other.abort()
    signal.dispatch_event(loop.Event("abort"))
    assert not signal.aborted
    controller.abort()
    assert heard == [False, True]
