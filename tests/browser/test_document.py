"""The tree, its events and its observers. test_chromium.py covers their order."""

import gc
import weakref

import pytest

import loopglass as lg
from loopglass.browser.dom import HierarchyError


def test_a_deep_tree_dispatches_and_is_freed(loop, add):
    leaf, phases = loop.document.body, []
    for _ in range(10_000):
        leaf = add(parent=leaf)
        leaf.add_event_listener("click", lambda event: phases.append(event.event_phase))
    leaf.click()
    loop.user.click(leaf)
    loop.run()
    assert phases == 2 * ([2] + [3] * 9_999)
    loop.document.body.replace_children()
    leaf = weakref.ref(leaf)
    gc.collect()
    assert leaf() is None


def test_an_element_cannot_go_inside_itself(add):
    outer = add("ul")
    inner = add("b", add("li", outer))
    with pytest.raises(HierarchyError, match="<ul> inside its own descendant <b>"):
        inner.append_child(outer)
    with pytest.raises(HierarchyError, match="itself"):
        outer.append_child(outer)
    assert outer.is_connected
    assert outer.contains(inner)


def test_children_keep_their_order(loop, add):
    body = loop.document.body
    a, b, c = map(add, "abc")
    body.insert_before(c, a)
    body.append_child(a)
    b.text_content = "text"
    b.id = "middle"
    assert body.children == [c, b, a]
    assert body.text_content == "text"
    assert loop.document.get_element_by_id("middle") is b
    b.remove()
    assert (c.next_sibling, b.is_connected) == (a, False)


def test_a_custom_event_bubbles_only_if_asked_to(loop, add):
    heard, button = [], add()
    loop.document.add_event_listener("note", lambda event: heard.append(event.detail))
    button.add_event_listener("note", lambda event: event.prevent_default())
    assert button.dispatch_event(loop.Event("note", detail=1))
    assert not button.dispatch_event(loop.Event("note", bubbles=True, cancelable=True, detail=2))
    assert heard == [2]


def test_a_signal_removes_a_listener(loop, add):
    heard, button, controller = [], add(), loop.AbortController()
    button.add_event_listener("click", heard.append, signal=controller.signal)
    button.click()
    controller.abort()
    button.click()
    assert len(heard) == 1


def test_async_listeners_are_started(loop, add):
    heard, button = [], add()

    async def clicked(event):
        await loop.sleep(1)
        heard.append(event.is_trusted)

    button.add_event_listener("click", clicked)
    button.click()
    loop.user.click(button, at=10)
    loop.run()
    assert heard == [False, True]


def test_each_listener_of_a_real_click_is_a_step(loop, add):
    button = add("button")
    button.add_event_listener("click", lambda: loop.queue_microtask(int, label="micro"), label="a")
    loop.document.add_event_listener("click", lambda: None, label="b")
    loop.user.click(button, at=10)
    loop.run()
    steps = [(step.label, step.parent) for step in loop.trace.steps]
    assert steps == [("click on <button>", None), ("a", 0), ("micro", 1), ("b", 1)]


def test_an_event_cannot_be_dispatched_inside_its_own_dispatch(loop, add):
    button = add()
    button.add_event_listener("note", button.dispatch_event)
    button.dispatch_event(loop.Event("note"))
    with pytest.raises(RuntimeError, match="being dispatched already"):
        loop.run()


def test_records_say_what_changed(loop, add):
    records, body = [], loop.document.body
    loop.MutationObserver(records.extend).observe(
        body, child_list=True, subtree=True, attribute_filter=["title"], attribute_old_value=True
    )
    item = add()
    for name, value in [("title", 1), ("lang", "en"), ("title", 2)]:
        item.set_attribute(name, value)
    loop.run()
    assert [(one.type, one.target, list(one.added_nodes), one.old_value) for one in records] == [
        ("childList", body, [item], None),
        ("attributes", item, [], None),
        ("attributes", item, [], "1"),
    ]


def test_a_closed_loop_refuses_changes(loop, add):
    button, frame = add(), loop.request_animation_frame(print)
    loop.close()
    loop.cancel_animation_frame(frame)
    for use in (add, button.click, lambda: loop.user.click(button)):
        with pytest.raises(lg.LoopError, match="closed"):
            use()
