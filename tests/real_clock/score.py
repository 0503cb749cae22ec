"""Scores simulate, explore and check_prediction against the orders that an engine gave."""

import json
from collections import Counter
from statistics import median
from typing import NamedTuple

import loopglass as lg
import loopglass.js
from tests.real_clock.quizzes import Quiz

# An order is the usual one if it came in this share of the runs in one setting.
USUAL_SHARE = 0.9
# For a slow quiz, an order that isn't found within this many runs counts as refused.
MOST_SLOW_RUNS = 15


class Record(NamedTuple):
    """orders: for each setting, how often each order came. load: the machine's, just after."""

    host: str
    seed: int
    checksum: int
    load: float
    orders: dict

    def line(self):
        return json.dumps(self._asdict(), separators=(",", ":")) + "\n"

    def quiz(self):
        quiz = Quiz(self.seed, self.host)
        if quiz.checksum() != self.checksum:
            raise RuntimeError(f"seed {self.seed} no longer gives the quiz that was recorded")
        return quiz


def read(path):
    return [Record(**json.loads(line)) for line in path.read_text().splitlines()]


def program_of(quiz, language):
    if language == "JavaScript":
        return lg.js.program(quiz.javascript(), filename="/quiz.js")
    module = {}
    exec(quiz.python(), module)
    return module["main"]


def options_for(quiz):
    return {"host": quiz.host, "files": {"/quiz.js": "", "quiz.txt": ""}, "stack": False}


class Tally:
    def __init__(self):
        self.hits = self.total = 0
        self.misses = []

    def add(self, is_hit, what, weight=1):
        self.total += weight
        self.hits += weight * bool(is_hit)
        if not is_hit:
            self.misses.append(what)

    @property
    def share(self):
        return self.hits / self.total

    def __str__(self):
        return f"{self.hits:,} of {self.total:,} ({self.share:.1%})" if self.total else "none"


class Score:
    """usual: the default run gave the engine's usual order. orders, repeated, runs: what
    check_prediction accepted. seen: explore's outcomes, for all quizzes but the slow ones."""

    def __init__(self, records, language, searches=True, **options):
        self._searches = searches
        self.usual, self.orders, self.repeated, self.runs = Tally(), Tally(), Tally(), Tally()
        self.seen = Tally()
        self.search_runs, self.disagreements = [], []
        self.incomplete = 0
        for record in records:
            quiz = record.quiz()
            if language == "JavaScript" or not quiz.computes:
                self._add(record, program_of(quiz, language), options_for(quiz) | options)

    def _add(self, record, main, options):
        default = "".join(lg.simulate(main, **options).output)
        for setting, orders in record.orders.items():
            [(order, times)] = Counter(orders).most_common(1)
            if times >= USUAL_SHARE * sum(orders.values()):
                self.usual.add(order == default, (record.seed, setting, order, default))
        if not self._searches:
            return
        orders = sum(map(Counter, record.orders.values()), Counter())
        limit = {"max_runs": MOST_SLOW_RUNS} if record.quiz().is_slow else {}
        accepted = {
            order for order in orders if lg.check_prediction(main, list(order), **options, **limit)
        }
        for order, times in orders.items():
            what = record.seed, order, times
            self.orders.add(order in accepted, what)
            self.runs.add(order in accepted, what, times)
            if times > 1:
                self.repeated.add(order in accepted, what)
        if not record.quiz().is_slow:
            self._add_search(record.seed, lg.explore(main, **options), orders, accepted)

    def _add_search(self, seed, found, orders, accepted):
        admitted = {"".join(outcome.output) for outcome in found.outcomes}
        self.search_runs.append(found.runs)
        self.incomplete += not found.complete
        if admitted & set(orders) != accepted:
            self.disagreements.append(seed)
        for order in admitted:
            self.seen.add(order in orders, (seed, order))

    def __str__(self):
        return "\n".join(
            [
                f"  the default run gives the usual order: {self.usual}",
                f"  orders accepted: {self.orders}",
                f"  orders accepted that came twice or more: {self.repeated}",
                f"  runs accepted: {self.runs}",
                f"  admitted orders never seen: {len(self.seen.misses)} of {self.seen.total}",
                f"  runs in a search: median {median(self.search_runs):g}, "
                f"most {max(self.search_runs):,}; {self.incomplete} searches not complete",
                f"  explore and check_prediction disagree: {self.disagreements or 'never'}",
                f"  wrong default (seed, setting, usual, ours): {self.usual.misses[:20]}",
                f"  refused (seed, order, times): {self.orders.misses[:20]}",
            ]
        )
