"""Cached files and the pool: CPU time of all threads."""

import asyncio
import os
import tempfile
from pathlib import Path

import uvloop

import loopglass as lg

from .harness import cpu_ns_per_operation, node

FILES = 5000
CONTENTS = bytes(4096)
STREAM_MIB = 256


def read(path):
    fd = os.open(path, os.O_RDONLY)
    data = os.read(fd, len(CONTENTS))
    os.close(fd)
    return data


def write(path):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.write(fd, CONTENTS)
    os.close(fd)


def together(ours, plain, items):
    async def in_threads():
        await asyncio.gather(*(asyncio.to_thread(plain, item) for item in items))

    def main(loop):
        return loop.Promise.all([ours(loop, item) for item in items])

    return main, in_threads, lambda: [plain(item) for item in items]


def in_sequence(paths):
    async def main(loop):
        for path in paths:
            await loop.fs.read_file(path)

    async def in_threads():
        for path in paths:
            await asyncio.to_thread(read, path)

    return main, in_threads, lambda: [len(read(path)) for path in paths]


def jobs_in_sequence():
    async def main(loop):
        for number in range(FILES):
            await loop.queue_work(abs, number)

    async def in_threads():
        for number in range(FILES):
            await asyncio.to_thread(abs, number)

    return main, in_threads, lambda: [abs(number) for number in range(FILES)]


def streamed(path):
    async def main(loop):
        async for _ in loop.fs.read_stream(path):
            pass

    async def in_threads():
        with open(path, "rb", buffering=0) as file:
            while await asyncio.to_thread(file.read, 65536):
                pass

    def blocking():
        with open(path, "rb", buffering=0) as file:
            while file.read(65536):
                pass

    return main, in_threads, blocking


def row(report, work, programs, count, *for_node):
    main, in_threads, blocking = programs
    contenders = {
        "loopglass": lambda _: lg.run(main, backend="io_uring"),
        "on epoll": lambda _: lg.run(main, backend="epoll"),
        "uvloop": lambda _: uvloop.run(in_threads()),
        "blocking calls": lambda _: blocking(),
    }
    figures = cpu_ns_per_operation(contenders, count, rounds=4)
    printed = node("io.cjs", *for_node, count) if for_node else None
    figures["Node"] = printed and float(printed)
    report.row(work, {name: ns and ns / 1000 for name, ns in figures.items()}, against="uvloop")


def run(report):
    report.table("Files and the pool: µs of CPU for each")
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{number}" for number in range(FILES)]
        for path in paths:
            write(path)
        big = Path(folder, "big")
        big.write_bytes(bytes(STREAM_MIB << 20))

        sizes = together(
            lambda loop, path: loop.fs.read_file(path).then(len),
            lambda path: len(read(path)),
            paths,
        )
        row(report, "Read 5,000 files of 4 KiB", sizes, FILES, "size", folder)
        reads = together(lambda loop, path: loop.fs.read_file(path), read, paths)
        row(report, "The same, keeping all contents", reads, FILES, "read", folder)
        row(report, "Read them one by one", in_sequence(paths), FILES, "sequence", folder)
        stats = together(lambda loop, path: loop.fs.stat(path), os.stat, paths)
        row(report, "stat", stats, FILES, "stat", folder)
        row(report, "A 64 KiB chunk of a stream", streamed(big), STREAM_MIB * 16, "stream", big)
        writes = together(
            lambda loop, path: loop.fs.write_file(path, CONTENTS), write, paths[:1000]
        )
        row(report, "Write 1,000 files of 4 KiB", writes, 1000, "write", folder)
        jobs = together(lambda loop, item: loop.queue_work(abs, item), abs, range(FILES))
        row(report, "5,000 empty jobs on the pool", jobs, FILES)
        row(report, "The same, one by one", jobs_in_sequence(), FILES)
