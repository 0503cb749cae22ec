"""Programs that put something in every part of a trace."""

import loopglass as lg

AWKWARD = '</script> "quoted" \\ привет 🙂 \x1b[31m \ud800'


def everything(loop):
    def helper():
        loop.block(3)
        print(AWKWARD)

    async def saves():
        await loop.fs.write_file("out.bin", b"\x00\xff")
        print("saved")

    def fails():
        raise ValueError("on purpose")

    loop.set_timeout(helper, 0, label=AWKWARD)
    loop.set_immediate(print, "immediate")
    loop.clear_timeout(loop.set_timeout(print, 5))
    loop.Promise.reject("no").then(print).catch(lambda reason: print(reason))
    loop.spawn(saves())
    loop.Worker(answers, 21).on("message", print)
    loop.set_timeout(fails, 50)
    loop.set_timeout(print, 99, "never")


def answers(loop, number):
    print("working")
    loop.parent.post_message(2 * number)


def page(loop):
    button = loop.document.body.append_child(loop.document.create_element("button"))
    button.add_event_listener("click", lambda _: loop.block(60))
    loop.user.click(button, at=20)
    loop.request_animation_frame(lambda _: print("frame"))
    loop.request_idle_callback(lambda _: print("idle"))
    loop.set_interval(print, 70, "again")


def traced(main, **options):
    try:
        return lg.simulate(main, **options)
    except lg.ProgramError as error:
        return error.trace


def node_trace():
    return traced(everything, latency=2)


def page_trace():
    return lg.simulate(page, host="browser", until=150, seed=3)
