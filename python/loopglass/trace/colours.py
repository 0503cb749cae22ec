"""Each queue's colour: the light theme's in assets/player.css."""

QUEUE_COLOURS = {
    "next_tick": "#d55e00",
    "microtask": "#c0609a",
    "timer": "#e69f00",
    "io": "#0072b2",
    "immediate": "#009e73",
    "close": "#56b4e9",
    "task": "#e69f00",
    "animation_frame": "#009e73",
    "idle": "#56b4e9",
}


def colour_of(queue: str) -> str:
    return QUEUE_COLOURS.get(queue, "#66748c")
