"""One page, in both languages: 40 chunks of 5 ms of work beside an animation."""

import loopglass as lg

CHAINS = {
    "microtask": ("queueMicrotask", "queue_microtask"),
    "timer": ("setTimeout", "set_timeout"),
}
CHUNKS = 40
CHUNK_MS = 5


def real_chunks(chromium, chain):
    """The frames that Chromium began during the work, and the milliseconds that it took."""
    source = f"""
        let frames = 0, left = {CHUNKS};
        const start = performance.now();
        requestAnimationFrame(function frame() {{
          if (left) frames++, requestAnimationFrame(frame);
        }});
        {CHAINS[chain][0]}(function chunk() {{
          block({CHUNK_MS});
          if (--left) {CHAINS[chain][0]}(chunk);
          else console.log(frames, performance.now() - start);
        }});"""
    [[line]] = chromium.run([source])
    return tuple(map(float, line.split()))


def simulated_chunks(chain):
    def main(loop):
        later, frames, left = getattr(loop, CHAINS[chain][1]), 0, CHUNKS

        def frame():
            nonlocal frames
            if left:
                frames += 1
                loop.request_animation_frame(frame)

        def chunk():
            nonlocal left
            loop.block(CHUNK_MS)
            left -= 1
            later(chunk) if left else print(frames, loop.now)

        loop.request_animation_frame(frame)
        later(chunk)

    return tuple(map(float, lg.simulate(main, host="browser").output[0].split()))
