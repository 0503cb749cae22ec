"""Ten asyncio programs, each with one race. They follow the rules at the top of planted.cjs."""

import asyncio


async def io(trips=1):
    for _ in range(trips):
        await asyncio.get_running_loop().run_in_executor(None, int)


def traffic(requests, trips):
    return asyncio.gather(*(io(trips) for _ in range(requests)))


async def chunks_out_of_order():
    """A download appends each chunk as it comes."""
    file = []

    async def fetch(number):
        await io()
        file.append(number)

    await asyncio.gather(*map(fetch, range(12)))
    return file == sorted(file)


async def metrics_lost_at_exit():
    """A task that nobody awaits has to be done by the time that the requests are."""
    flush = asyncio.ensure_future(io(2))
    await traffic(24, 4)
    was_done = flush.done()
    await flush
    return was_done


async def table_made_too_late():
    """The crawler stores its first page after some work. The table is made in the meantime."""
    tables = set()

    async def migrate():
        await io(3)
        tables.add("pages")

    async def crawl():
        await io(10)
        return "pages" in tables

    return (await asyncio.gather(crawl(), migrate(), traffic(13, 5)))[0]


async def joined_before_the_retry():
    """A worker marks a job done before it queues the retry, so join() may return too soon."""
    queue, retried = asyncio.Queue(), []

    async def work():
        while True:
            job = await queue.get()
            await io()
            queue.task_done()
            if job == 0:
                await io()
                retried.append(job)

    for job in range(40):
        queue.put_nowait(job)
    workers = [asyncio.ensure_future(work()) for _ in range(10)]
    await queue.join()
    for worker in workers:
        worker.cancel()
    await asyncio.wait(workers)
    return bool(retried)


async def name_taken_twice():
    """Two of thirty sign-ups want the same name. Each looks for it, and then inserts it."""
    names = []

    async def sign_up(name, verifying):
        await io(verifying + 1)
        if name not in names:
            await io()
            names.append(name)

    await asyncio.gather(*(sign_up(name, 1) for name in range(29)), sign_up(11, 5))
    return len(names) == 29


async def missed_wake_up():
    """A consumer finds no message and then subscribes. One that comes between is never seen."""
    inbox, subscribers, got = [], [], []

    async def consume():
        await io()
        got.extend(inbox)
        await io()
        subscribers.append(got.append)

    async def publish():
        await io(7)
        inbox.append("message")
        for tell in subscribers:
            tell("message")

    await asyncio.gather(consume(), publish(), traffic(48, 2))
    return bool(got)


async def report_sees_half_a_transfer():
    """A report reads two accounts, one after the other, while money moves between them."""
    accounts = [100, 100]

    async def transfer():
        await io(6)
        accounts[:] = 50, 150

    async def report():
        await io()
        first = accounts[0]
        await io()
        return first + accounts[1]

    return (await asyncio.gather(report(), transfer(), traffic(18, 3)))[0] == 200


async def deleted_user_comes_back():
    """A sync reads a user before the deletion, and writes it after the tombstone is swept away."""
    users, tombstones, index = {"ann"}, set(), {"ann"}

    async def sync():
        await io()
        found = set(users)
        await io()
        index.update(found - tombstones)

    async def delete():
        await io(3)
        users.clear()
        index.clear()
        tombstones.add("ann")

    async def sweep():
        await io(6)
        tombstones.clear()

    await asyncio.gather(sync(), delete(), sweep(), traffic(32, 2))
    return not index


async def answer_to_a_cancelled_query():
    """A connection goes back to the pool with an answer on its way, which its next user gets."""
    answers = []
    state = "asking"

    async def server():
        nonlocal state
        await io(2)
        if state == "asking":
            state = "free"
        elif state == "reused":
            answers.append("the first user's")

    async def cancel():
        nonlocal state
        await io(3)
        if state == "asking":
            state = "free"

    async def next_user():
        nonlocal state
        await io(5)
        if state != "free":
            return True  # it opens another connection
        state = "reused"
        await io()
        return not answers

    return (await asyncio.gather(next_user(), server(), cancel(), traffic(17, 3)))[0]


async def blob_collected_while_reused():
    """The collector finds a blob unused, an upload finds it there, and the collector deletes it."""
    blobs, references = {"logo"}, ["logo"]

    async def unlink():
        await io(2)
        references.remove("logo")

    async def collect():
        await io(3)
        unused = blobs.difference(references)
        await io()
        blobs.difference_update(unused)

    async def upload():
        await io(7)
        if "logo" not in blobs:
            await io()
            blobs.add("logo")
        references.append("logo")

    await asyncio.gather(unlink(), collect(), upload(), traffic(37, 2))
    return "logo" in blobs


# Each with its depth, and how many round trips are under way at once.
RACES = [
    (chunks_out_of_order, 1, 12),
    (metrics_lost_at_exit, 1, 25),
    (table_made_too_late, 1, 15),
    (joined_before_the_retry, 1, 10),
    (name_taken_twice, 2, 30),
    (missed_wake_up, 2, 50),
    (report_sees_half_a_transfer, 2, 20),
    (deleted_user_comes_back, 3, 35),
    (answer_to_a_cancelled_query, 3, 20),
    (blob_collected_while_reused, 3, 40),
]
