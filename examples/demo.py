"""Callbacks, queued in the reverse of the order in which Node runs them."""


def main(loop):
    loop.set_timeout(lambda: print("timeout"), 10, label="timeout")
    loop.set_immediate(lambda: print("immediate"), label="immediate")
    loop.Promise.resolve().then(lambda _: print("promise"), label="promise")
    loop.next_tick(lambda: print("tick"), label="tick")
    print("script")
