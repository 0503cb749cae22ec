"""Replacing parts of the tree, and changing who listens to it."""

import re

import pytest

import loopglass as lg
from loopglass.browser.dom import HierarchyError


def test_replace_children_gives_one_record(loop, add):
    parent, first, second = add("ul"), add("a"), add("b")
    old = add("li", parent)
    observer = loop.MutationObserver(lambda: None)
    observer.observe(parent, child_list=True)
    parent.replace_children(first, second, first)
    first.replace_children()
    [record] = observer.take_records()
    assert (list(record.added_nodes), list(record.removed_nodes)) == ([second, first], [old])
    assert parent.children == [second, first] and not old.is_connected
    parent.insert_before(second, second)
    assert parent.children == [second, first]


def test_text_replaces_what_was_there(loop):
    element = loop.document.create_element("p")
    for text in "one", "two", "":
        element.text_content = text
        assert [node.data for node in element.child_nodes] == text.split()


def test_only_an_attribute_that_was_set_is_reported_as_removed(loop, add):
    element = add()
    element.id = "old"
    observer = loop.MutationObserver(lambda: None)
    observer.observe(element, attribute_filter="id", attribute_old_value=True)
    element.remove_attribute("ID")
    element.remove_attribute("id")
    assert [record.old_value for record in observer.take_records()] == ["old"]
    assert not element.has_attribute("id")


def test_observing_again_forgets_only_that_targets_departed_nodes(loop, add):
    parents = add(), add()
    children = [add("p", parent) for parent in parents]
    observer = loop.MutationObserver(lambda: None)
    for parent, child in zip(parents, children, strict=True):
        observer.observe(parent, attributes=True, subtree=True)
        child.remove()
    observer.observe(parents[0], child_list=True)
    for element in *parents, *children:
        element.id = "changed"
    assert [record.target for record in observer.take_records()] == [parents[1], children[1]]


def test_listeners_that_are_gone_or_never_came(loop, add):
    button, heard = add(), []
    button.onclick = heard.append
    button.onclick = None
    button.add_event_listener("click", heard.append, signal=loop.AbortSignal.abort())
    button.click()
    assert heard == [] and button.onclick is None


def test_each_listener_of_a_port_has_its_own_checkpoint(loop):
    sender, receiver = loop.MessageChannel()
    heard = []
    receiver.once("message", lambda: loop.queue_microtask(heard.append, "microtask"))
    receiver.onmessage = lambda event: heard.append(event.data)
    sender.post_message("first", label="named")
    loop.run()
    receiver.onmessage = None
    sender.post_message("unheard")
    loop.run()
    assert heard == ["microtask", "first"] and loop.trace.order[0] == "named"


def test_a_node_listener_can_silence_later_ones():
    def main(loop):
        sender, receiver = loop.MessageChannel()
        receiver.on("message", lambda: receiver.off("message", print))
        receiver.on("message", print)
        receiver.add_event_listener("message", lambda event: event.stop_immediate_propagation())
        receiver.on("message", lambda: print("never"))
        receiver.on("close", lambda: print("closed"))
        sender.post_message("never")
        sender.close()

    assert lg.simulate(main).output == ["closed"]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("body.contains('p')", TypeError, "needs an element"),
        ("body.append_child('<p>')", TypeError, "create_element"),
        ("body.append_child(foreign)", HierarchyError, "another loop"),
        ("body.remove_child(body)", HierarchyError, "not a child"),
        ("body.get_attribute(1)", TypeError, "is a str"),
        ("loop.document.create_element('<p>')", ValueError, "HTML is not parsed"),
        ("loop.Event(print)", TypeError, "such as 'click'"),
        ("body.add_event_listener('click', 1)", TypeError, "add_event_listener"),
        ("body.add_event_listener('click', print, {'once': True})", TypeError, "keywords"),
        ("body.dispatch_event('click')", TypeError, "loop.Event()"),
        ("loop.user.dispatch_event(body, 'click')", TypeError, "loop.Event()"),
        ("body.onclick = 'go()'", TypeError, "function or None"),
        ("loop.MutationObserver(1)", TypeError, "MutationObserver"),
        ("loop.MutationObserver(print).observe(foreign)", TypeError, "this loop's document"),
        ("loop.MutationObserver(print).observe(body)", TypeError, "child_list=True"),
        ("loop.MessageChannel().port1.on('message', 1)", TypeError, "on()"),
        ("loop.request_idle_callback(1)", TypeError, "request_idle_callback"),
        ("lg.Loop('browser', frame_cost=1e9)", ValueError, "at most 3,600,000 ms"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(loop, call, error, words):
    with lg.Loop("browser", "virtual") as other, pytest.raises(error, match=re.escape(words)):
        names = {"lg": lg, "loop": loop, "body": loop.document.body}
        exec(call, names | {"foreign": other.document.create_element("p")})
    assert loop.document.body.child_nodes == [] and loop.step() is None
