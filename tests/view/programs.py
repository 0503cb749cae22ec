"""Programs that the view tests draw."""

import random

HOSTILE = [
    "</script><script>window.hacked = 1</script>",
    '"><img src=x onerror="window.hacked = 1">',
    "<!-- ' & &amp; ${x} %s {0} \\u003c ]]>",
    "Привет 你好 مرحبا 🙂",
]


def lesson(loop):
    def greet(name):
        print("hello", name)

    def timeout():
        greet("timer")
        loop.block(80)

    def late():
        print("late")

    def microtask():
        print("microtask")

    def tick():
        print("tick")

    loop.set_timeout(late, 50)
    loop.set_timeout(timeout, 10)
    loop.queue_microtask(microtask)
    loop.next_tick(tick)
    greet("script")


def hostile(loop):
    # </script> <b>source</b> "é"
    for text in HOSTILE:
        loop.queue_microtask(print, text, label=text)


def chain(steps):
    def main(loop):
        left = steps - 1

        def again():
            nonlocal left
            print(left)
            left -= 1
            if left:
                loop.set_immediate(again)

        loop.set_immediate(again)

    return main


def burst(steps):
    def main(loop):
        for number in range(steps - 1):
            loop.queue_microtask(int, label=f"job {number}")

    return main


def tangled_timers(seed):
    """Overdue and cleared timers, whose order changes as the clock moves."""
    chance = random.Random(seed)

    def main(loop):
        timers = []

        def work():
            for _ in range(chance.randrange(4) if len(timers) < 40 else 0):
                delay = chance.choice([1, 2, 5, 10])
                timers.append(loop.set_timeout(work, delay, label=str(len(timers))))
                loop.block(chance.choice([0, 0, 1, 4]))
            if timers and chance.random() < 0.4:
                loop.clear_timeout(chance.choice(timers))

        for _ in range(5):
            work()

    return main


def busy_page(loop):
    button = loop.document.body.append_child(loop.document.create_element("button"))

    def animate(time):
        button.set_attribute("left", time)
        if time < 120:
            loop.request_animation_frame(animate)

    def crunch():
        loop.block(70)

    def clicked(event):
        loop.Promise.resolve().then(lambda _: print("after the click"))

    button.add_event_listener("click", clicked)
    loop.request_animation_frame(animate)
    loop.set_timeout(crunch, 40)
    loop.post_task(lambda: print("background"), priority="background")
    loop.user.click(button, at=60)


def count_primes(loop):
    def count(limit):
        loop.block(limit)
        print("counted")
        loop.parent.post_message(25)

    loop.parent.on("message", count)


def with_worker(loop):
    def heartbeat():
        print("still on time")

    def answered(count):
        print(count, "primes")
        loop.clear_interval(timer)
        worker.terminate()

    worker = loop.Worker(count_primes)
    worker.on("message", answered)
    worker.post_message(100)
    timer = loop.set_interval(heartbeat, 30)


async def downloads(loop):
    await loop.fs.read_file("list.txt")
    urls = [f"https://example.com/{name}" for name in "abc"]
    responses = await loop.Promise.all([loop.fetch(url) for url in urls])
    print([response.status for response in responses])


DOWNLOADS = {
    "files": {"list.txt": "abc"},
    "routes": {f"https://example.com/{name}": name for name in "abc"},
    "latency": {"list.txt": 20}
    | {f"https://example.com/{n}": 40 * i for i, n in enumerate("abc", 1)},
}
