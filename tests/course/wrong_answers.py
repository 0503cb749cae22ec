"""Plausible wrong answers to each exercise, as edits of what is handed out or of the solution.

Each is the text to start from, some words that its hint must have, and pairs of old and new text.
"""

# ruff: noqa: E501

HANDED, SOLVED = "handed out", "solved"
_FRAME = "    await loop.Promise(lambda resolve: loop.request_animation_frame(resolve))\n"
_WORKING = '    loop.document.body.text_content = "Working…"\n'
_BLOCK = "    loop.block(300)\n"
_TICKET = 'print("ticket for", name)'
_USER, _ORDERS = '    user = await get("/user")\n', '    orders = await get("/orders")\n'
_NEWS = '    news = await get("/news")\n'
_NEXT_JOB = "work(jobs_left - 1)"
_TIMER = "loop.set_timeout(parse, 10)"
_PAUSE = "await asyncio.sleep(0)"

WRONG = {
    "1.1": [
        (SOLVED, "can't come yet", '"b", "d"', '"d", "b"'),
        (SOLVED, "can't come yet", '"c", "b"', '"b", "c"'),
        (SOLVED, "prints more", ', "d"', ""),
        (SOLVED, "a list", '["e", "a", "c", "b", "d"]', "None"),
    ],
    "1.2": [
        (HANDED, "function itself", _NEXT_JOB, f"loop.set_timeout({_NEXT_JOB}, 0)"),
        (HANDED, "rang at 500", _NEXT_JOB, "loop.queue_microtask(work, jobs_left - 1)"),
        (HANDED, "Keep all the work", "work(5)", "work(2)"),
        (HANDED, "leave the alarm", 'loop.set_timeout(print, 100, "ring", label="alarm")', 'print("ring")'),
        (HANDED, "there is no `busy`", "def busy", "def mine"),
    ],
    "1.3": [
        (HANDED, "a timer must call", _TIMER, "loop.set_timeout(parse(), 10)"),
        (HANDED, "a timer must call", _TIMER, "parse()"),
        (SOLVED, "from a timer", "set_timeout(guarded, 10)", "queue_microtask(guarded)"),
        (HANDED, "only for the error", 'int("twelve")', 'print("caught")'),
        (HANDED, "ValueError", "except ValueError", "except Exception"),
    ],
    "2.1": [
        (HANDED, "function itself", "lambda: print(n)", "print(n)"),
        (SOLVED, "Keep a timer", "loop.set_timeout(print, 1000 * (3 - n), n)", "print(n)"),
        (SOLVED, "it printed", "(3 - n)", "n"),
    ],
    "2.2": [
        (HANDED, "Keep all the work", "loop.block(30)", "pass"),
        (HANDED, "only the delay", "round(loop.now)", "1000 * number"),
        (HANDED, "it printed", "1000, number + 1", "1000 - 30 * number, number + 1"),
    ],
    "2.3": [
        (SOLVED, "must cancel", "loop.clear_timeout(timer)", "pass"),
        (SOLVED, "UnboundLocalError", "nonlocal timer", "pass"),
        (SOLVED, "300 ms after", "print, 300", "print, 500"),
    ],
    "3.1": [
        (SOLVED, "can't come yet", '"g", "b", "f"', '"b", "f", "g"'),
        (SOLVED, "can't come yet", '"c", "e", "h", "g", "b"', '"c", "b", "e", "h", "g"'),
        (SOLVED, "can't come yet", '"e", "h"', '"h", "e"'),
    ],
    "3.2": [
        (HANDED, "starves", "queue_microtask", "next_tick"),
        (HANDED, "the timer of 5 ms", "loop.set_timeout(stop.append, 5, True)", "stop.append(1)"),
        (HANDED, "start at once", "    work()", "    loop.set_timeout(work, 10)"),
        (HANDED, "RecursionError", "queue_microtask(work)", "set_timeout(work(), 0)"),
    ],
    "3.3": [
        (HANDED, "Only the first", "        draw()", "        loop.queue_microtask(draw)"),
        (SOLVED, "it printed", "queue_microtask(draw)", "set_timeout(draw, 0)"),
        (HANDED, "in a microtask", "        draw()", "", "   add(item)", "   add(item)\n    draw()"),
    ],
    "4.1": [
        (SOLVED, "it printed", "fetch(address).then(lambda response: response.text())", "fetch(address)"),
        (SOLVED, "/other.txt", "fetch(address)", 'fetch("/poem.txt")'),
        (HANDED, "it printed", "text())\n\n", "text()).then(print)\n\n"),
    ],
    "4.2": [
        (HANDED, "must wait for the user", _USER + _ORDERS + _NEWS, '    news, orders = get("/news"), await get("/orders")\n' + _USER + "    news = await news\n"),
        (SOLVED, "must wait for the user", 'await get("/user"), await get("/orders")', 'await loop.Promise.all([get("/user"), get("/orders")])'),
        (HANDED, "start sooner", _USER + _ORDERS + _NEWS, _NEWS + _USER + _ORDERS),
        (HANDED, "it printed", 'await get("/news")', 'get("/news")'),
    ],
    "4.3": [
        (SOLVED, "it printed", "Promise.race", "Promise.all"),
        (SOLVED, "it printed", "[text,", "[await text,"),
        (HANDED, "don't wait", "await text", '"too slow" if url == "/orders" else await text'),
        (SOLVED, "250 ms", "sleep(250", "sleep(210"),
    ],
    "5.1": [
        (SOLVED, "can't come yet", '"c", "e"', '"e", "c"'),
        (SOLVED, "can't come yet", '"d", "b"', '"b", "d"'),
        (SOLVED, "can't come yet", '"f", "a"', '"a", "f"'),
    ],
    "5.2": [
        (SOLVED, "300 ms", "6", "5"),
        (SOLVED, "fewer", "6", "12"),
        (SOLVED, "whole number", "6", "1200 / 250"),
        (SOLVED, "whole number", "6", "0"),
    ],
    "5.3": [
        (HANDED, "one schedule", "\n    both()", "\n    loop.next_tick(both)"),
        (HANDED, "one schedule", "\n    both()", "\n    loop.set_immediate(both)"),
        (HANDED, "keep both calls", "print, 0,", "print, 1000,"),
        (HANDED, "keep both calls", "set_immediate(", "next_tick("),
    ],
    "6.1": [
        (SOLVED, "no frame showed", _BLOCK, "", _FRAME, _BLOCK + _FRAME),
        (SOLVED, "no frame showed", _FRAME, ""),
        (SOLVED, "no frame showed", "    await loop.sleep(0)\n", ""),
        (SOLVED, "no frame showed", _WORKING, "", _BLOCK, _WORKING + _BLOCK),
        (SOLVED, "Keep all the work", _BLOCK, "    await loop.sleep(300)\n"),
    ],
    "6.2": [
        (HANDED, "too often", "% 50", "% 1"),
        (SOLVED, "a task took", "loop.yield_()", "loop.Promise.resolve()"),
        (SOLVED, "a task took", "await loop.yield_()", "loop.yield_()"),
        (SOLVED, "Keep all the work", "in jobs", "in jobs[:500]"),
    ],
    "7.1": [
        (HANDED, "no message", 'print(totals["words"])', "print(3)"),
        (SOLVED, "it printed", "own.parent.post_message(len(text.split()))", "return 3"),
        (SOLVED, "no message", "own.parent.post_message(", "print("),
        (SOLVED, "it printed", '"message"', '"exit"'),
    ],
    "7.2": [
        (HANDED, "Keep all the work", "block(200)", "block(50)"),
        (SOLVED, "Start four", "await loop.Promise.all([in_worker", "([await in_worker"),
        (SOLVED, "`await` missing", "await loop.Promise.all", "loop.Promise.all"),
    ],
    "8.1": [
        (SOLVED, "one schedule", ", signal=controller.signal", ""),
        (SOLVED, "AbortError", "except lg.AbortError", "except KeyError"),
        (SOLVED, "one schedule", "        controller = loop.AbortController()\n", ""),
        (HANDED, "be aborted", "search, 50", "search, 500"),
    ],
    "8.2": [
        (SOLVED, "wait for the payment", _TICKET, "pass", "seats -= 1", f"seats -= 1; {_TICKET}"),
        (SOLVED, "wait for the payment", "await loop.fetch", "loop.fetch"),
        (HANDED, "Both have paid", "seats -= 1", "if not seats: return\n            seats -= 1"),
        (HANDED, "Bo must still", "book, 50", "book, 500"),
    ],
    "9.1": [
        (SOLVED, "really pauses", f"        {_PAUSE}", f"    {_PAUSE}"),
        (SOLVED, "really pauses", _PAUSE, "import time; time.sleep(0)"),
        (SOLVED, "really pauses", _PAUSE, "asyncio.create_task(asyncio.sleep(0))"),
    ],
    "9.2": [
        (HANDED, "one second each", "sleep(1,", "sleep(0.5,"),
        (HANDED, "it printed", "= asyncio", "= await asyncio", "await first, await second", "first, second"),
        (SOLVED, "it printed", "await first, await second", "first, second"),
    ],
}  # fmt: skip
