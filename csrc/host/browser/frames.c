/* Frames and idle periods. The display beats at the refresh rate, and each beat allows one frame.
 * A page that wants one gets it at once if the present beat is unused, and otherwise on the next.
 */
#include "host/browser/browser.h"

/* From asking for a frame to its place among the tasks: the compositor is another thread. */
#define FRAME_LATENCY_NS (LG_NS_PER_MS / 4)
/* How much longer than a beat the first frame may take, while the page is still loading. */
#define FIRST_FRAME_NS (25 * LG_NS_PER_MS)
#define FRAME_OVERDUE_NS (100 * LG_NS_PER_MS)
#define MAX_IDLE_PERIOD_NS (50 * LG_NS_PER_MS)
#define MIN_IDLE_PERIOD_NS LG_NS_PER_MS
#define LONG_AGO_NS (-10 * LG_NS_PER_SECOND)

enum { NS_PER_US = 1000 };

/* ---- Options ---- */

lg_page_options lg_page_defaults(void) {
  /* benchmarks/bench_browser.py measures both costs. */
  static const lg_page_options defaults = {
      .refresh_rate = 60, .change_cost_ms = 0.0005, .layout_cost_ms = 0.0055};
  return defaults;
}

static void set_options(browser_state *browser, lg_page_options options) {
  browser->options = options;
  browser->change_cost_ns = lg_ns_from_ms(options.change_cost_ms);
}

void lg_browser_init_page(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  set_options(browser, lg_page_defaults());
  browser->frames.beat_ns = browser->frames.ended_ns = LONG_AGO_NS;
  browser->task_step = LG_NO_ID;
}

static bool is_cost(double cost_ms) { return cost_ms >= 0 && cost_ms <= LG_MAX_COST_MS; }

int lg_page_configure(lg_loop *loop, const lg_page_options *options) {
  int status = lg_browser_check(loop);
  if (status) return status;
  double rate = options->refresh_rate;
  if (!(rate >= LG_MIN_REFRESH_RATE && rate <= LG_MAX_REFRESH_RATE) ||
      !is_cost(options->frame_cost_ms) || !is_cost(options->change_cost_ms) ||
      !is_cost(options->layout_cost_ms)) {
    return -EINVAL;
  }
  set_options(browser_of(loop), *options);
  return 0;
}

/* ---- The display's beats ---- */

static double period_ns(const browser_state *browser) {
  return (double)LG_NS_PER_SECOND / browser->options.refresh_rate;
}

static int64_t beat_time(const browser_state *browser, int64_t index) {
  double since_ns = (double)index * (double)LG_NS_PER_SECOND / browser->options.refresh_rate;
  return browser->frames.origin_ns + (int64_t)since_ns;
}

/* The time of the last beat up to time_ns, or of the one that many beats on. */
static int64_t beat_at(const browser_state *browser, int64_t time_ns, int ahead) {
  int64_t index = (int64_t)((double)(time_ns - browser->frames.origin_ns) / period_ns(browser)) + 1;
  while (beat_time(browser, index) > time_ns) index--;
  return beat_time(browser, index + ahead);
}

/* ---- Frames ---- */

static void want_frame(lg_loop *loop, browser_state *browser, int64_t latency_ns) {
  browser_frames *frames = &browser->frames;
  int64_t now_ns = lg_clock_now(&loop->clock);
  int64_t unused_ns = beat_at(browser, frames->beat_ns, 1);
  frames->stage = FRAME_WANTED;
  frames->postponed = false;
  frames->arrival_ns = later(now_ns + latency_ns, unused_ns);
  frames->due_ns =
      later(beat_at(browser, frames->arrival_ns, 0), beat_at(browser, frames->ended_ns, 1));
  frames->wanted_in_step = loop->steps;
  frames->latest_ns = later(now_ns + (int64_t)period_ns(browser), frames->arrival_ns);
  if (now_ns >= beat_at(browser, frames->ended_ns, 2)) {
    frames->unsettled_frames = 2;
  } else if (!frames->unsettled_frames && now_ns >= unused_ns && now_ns > frames->ended_ns) {
    /* The beats are known, but the request may be too late for this one. */
    frames->unsettled_frames = 1;
    frames->latest_ns = later(beat_at(browser, now_ns, 1), frames->arrival_ns);
  }
  loop->touched = true;
  lg_record(loop, (lg_event){.kind = LG_EVENT_FRAME_WANTED,
                             .id = loop->recorder.running,
                             .detail = frames->due_ns,
                             .group = (uint32_t)period_ns(browser)});
}

bool lg_browser_frame_is_unsettled(lg_loop *loop) {
  const browser_frames *frames = &browser_of(loop)->frames;
  return frames->stage == FRAME_WANTED && frames->unsettled_frames && !frames->answers_input &&
         browser_has(loop, LIST_ANIMATIONS);
}

static bool has_arrived(lg_loop *loop, browser_frames *frames) {
  int64_t now_ns = lg_clock_now(&loop->clock);
  bool is_due = now_ns >= frames->arrival_ns;
  bool is_open = lg_browser_frame_is_unsettled(loop) && now_ns < frames->latest_ns;
  bool may_be_slow = is_due && frames->ended_ns == LONG_AGO_NS && loop->clock.costs;
  uint32_t taken = is_open ? lg_choose(loop, LG_CHOICE_FRAME, 2 + may_be_slow) : 0;
  if (taken == LG_SLOW_FIRST_FRAME) frames->latest_ns += FIRST_FRAME_NS;
  bool is_other_way = taken;
  if (is_due && is_other_way) {
    frames->postponed = true;
    frames->arrival_ns = frames->latest_ns;
  }
  if (is_due == is_other_way) return false;
  /* Only the first frame after a pause can come between two beats. Any other shows where they
   * fall. */
  if (frames->postponed || (is_other_way && frames->unsettled_frames == 1)) {
    frames->due_ns = frames->origin_ns = earlier(now_ns, frames->latest_ns);
    frames->unsettled_frames = 0;
  }
  return true;
}

void lg_browser_watch_display(lg_loop *loop) {
  browser_frames *frames = &browser_of(loop)->frames;
  if (!has_arrived(loop, frames)) return;
  frames->place = lg_browser_push_hidden(loop, NULL);
  if (frames->place) frames->stage = FRAME_QUEUED;
}

bool lg_browser_frame_is_urgent(lg_loop *loop) {
  const browser_frames *frames = &browser_of(loop)->frames;
  return frames->answers_input || lg_clock_now(&loop->clock) - frames->ended_ns >= FRAME_OVERDUE_NS;
}

void lg_browser_begin_frame(lg_loop *loop, bool overtakes) {
  browser_state *browser = browser_of(loop);
  browser_frames *frames = &browser->frames;
  lg_reason urgency = frames->answers_input ? LG_REASON_FRAME_AFTER_INPUT : LG_REASON_FRAME_OVERDUE;
  frames->reason = overtakes ? urgency : LG_REASON_FRAME;
  lg_job_cancel(loop, frames->place);
  frames->stage = FRAME_RUNNING;
  frames->began_ns = lg_clock_now(&loop->clock);
  frames->beat_ns = later(beat_at(browser, frames->began_ns, 0), frames->beat_ns + NS_PER_US);
  frames->first_event = loop->recorder.count;
  loop->phase = LG_PHASE_RENDER;
  loop->by_chance = frames->unsettled_frames && !frames->answers_input &&
                    browser_has(loop, LIST_ANIMATIONS) &&
                    lg_browser_timer_wake_ns(loop) < frames->latest_ns;
  lg_list_splice(browser_list(loop, LIST_ANIMATING), browser_list(loop, LIST_ANIMATIONS));
  frames->answers_input = browser->idling = false;
  if (frames->unsettled_frames && browser_has(loop, LIST_ANIMATING)) frames->unsettled_frames--;
  browser->tasks_until_poll -= browser->tasks_until_poll > 0;
}

static uint32_t at_most_32_bits(double count) {
  return count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

lg_job *lg_browser_take_animation_callback(lg_loop *loop) {
  loop->reason = browser_of(loop)->frames.reason;
  loop->inherited = browser_level_bits(LEVEL_VISIBLE);
  return lg_job_pop(browser_list(loop, LIST_ANIMATING));
}

lg_job *lg_browser_draw_frame(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  browser_frames *frames = &browser->frames;
  double cost_ms = browser->options.frame_cost_ms;
  if (loop->clock.is_virtual) {
    cost_ms += (double)frames->added_nodes * browser->options.layout_cost_ms;
  }
  frames->added_nodes = 0;
  int status = lg_block(loop, cost_ms);
  frames->ended_ns = loop->clock.now_ns;
  frames->stage = FRAME_NONE;
  const double half = 0.5;
  int64_t late_ns = later(beat_at(browser, frames->ended_ns, 0) - frames->due_ns, 0);
  lg_record(loop, (lg_event){.kind = LG_EVENT_FRAME,
                             .id = frames->first_event,
                             .detail = frames->began_ns,
                             .group = at_most_32_bits((double)late_ns / period_ns(browser) + half),
                             .site = at_most_32_bits((double)lg_ns_from_ms(cost_ms) / NS_PER_US)});
  if (browser_has(loop, LIST_ANIMATIONS)) want_frame(loop, browser, 0);
  return status ? lg_stop_run(loop, status == -EINTR ? LG_STOP_INTERRUPTED : status) : NULL;
}

static int request(lg_loop *loop, const lg_callback *callback, int list, lg_queue queue,
                   lg_job **handle) {
  if (loop->host != &lg_browser_host) return lg_refuse(loop, callback, LG_EHOST);
  int status = lg_enqueue_call(loop, callback, browser_list(loop, list), queue);
  if (!status && handle) *handle = (lg_job *)browser_list(loop, list)->previous;
  return status;
}

/* A frame with no callbacks changes no order, so its time is left open until it gets its first.
 * One of the options then is that it has been drawn already. */
static bool was_drawn_already(lg_loop *loop, const browser_frames *frames) {
  const lg_link *requests = browser_list(loop, LIST_ANIMATIONS);
  bool has_come = frames->stage == FRAME_QUEUED ||
                  (frames->stage == FRAME_WANTED && loop->clock.now_ns >= frames->latest_ns);
  return has_come && frames->unsettled_frames && !frames->answers_input &&
         requests->next == requests->previous && frames->wanted_in_step != loop->steps &&
         lg_choose(loop, LG_CHOICE_FRAME, 2);
}

int lg_request_animation_frame(lg_loop *loop, lg_callback callback, lg_job **handle) {
  int status = request(loop, &callback, LIST_ANIMATIONS, LG_QUEUE_ANIMATION_FRAME, handle);
  if (status) return status;
  browser_state *browser = browser_of(loop);
  if (was_drawn_already(loop, &browser->frames)) {
    if (browser->frames.stage == FRAME_QUEUED) lg_job_cancel(loop, browser->frames.place);
    browser->frames.stage = FRAME_NONE;
  }
  if (!browser->frames.stage) want_frame(loop, browser, FRAME_LATENCY_NS);
  return 0;
}

int lg_page_change(lg_loop *loop, bool visible, uint32_t added_nodes) {
  int status = lg_browser_check(loop);
  if (status) return status;
  browser_state *browser = browser_of(loop);
  if (loop->clock.is_virtual && browser->change_cost_ns) {
    status = lg_clock_spend(loop, browser->change_cost_ns);
    if (status) return status;
  }
  if (!visible) return 0;
  browser->frames.added_nodes += added_nodes;
  if (!browser->frames.stage) want_frame(loop, browser, FRAME_LATENCY_NS);
  return 0;
}

int64_t lg_frame_time_ns(const lg_loop *loop) {
  return loop->host == &lg_browser_host ? later(browser_of(loop)->frames.beat_ns, 0) : 0;
}

/* ---- Idle periods ---- */

int lg_request_idle_callback(lg_loop *loop, lg_callback callback, lg_job **handle) {
  return request(loop, &callback, LIST_IDLE, LG_QUEUE_IDLE, handle);
}

int64_t lg_idle_deadline_ns(const lg_loop *loop) {
  return loop->host == &lg_browser_host ? browser_of(loop)->idle_deadline_ns : 0;
}

/* A period lasts until the next frame or timer, and takes the callbacks requested before it. */
static void begin_idle_period(lg_loop *loop, browser_state *browser, int64_t now_ns) {
  int64_t deadline_ns = earlier(now_ns + MAX_IDLE_PERIOD_NS, lg_browser_timer_wake_ns(loop));
  if (browser->frames.stage) deadline_ns = earlier(deadline_ns, browser->frames.arrival_ns);
  browser->idle_deadline_ns = deadline_ns;
  browser->idling = deadline_ns - now_ns > MIN_IDLE_PERIOD_NS;
  /* Chromium may learn that it is idle only at the display's next beat. */
  if (!browser->idle_latest_ns) browser->idle_latest_ns = now_ns + (int64_t)period_ns(browser);
  if (deadline_ns > now_ns && deadline_ns <= browser->idle_latest_ns) {
    browser->idling ^= lg_choose(loop, LG_CHOICE_IDLE, 2);
    loop->by_chance |= browser->idling;
  }
  if (!browser->idling) return;
  browser->idle_latest_ns = 0;
  lg_list_splice(browser_list(loop, LIST_IDLING), browser_list(loop, LIST_IDLE));
}

bool lg_browser_may_idle(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  if (browser->frames.answers_input || !browser_wants_idle_period(loop)) return false;
  int64_t now_ns = lg_clock_now(&loop->clock);
  if (!browser->idling || now_ns >= browser->idle_deadline_ns) {
    begin_idle_period(loop, browser, now_ns);
  }
  return browser->idling && browser_has(loop, LIST_IDLING);
}

lg_job *lg_browser_take_idle(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  loop->phase = LG_PHASE_IDLE;
  loop->reason = LG_REASON_IDLE;
  loop->by_chance |= lg_browser_frame_is_unsettled(loop);
  loop->inherited = browser->task_bits = browser_level_bits(LEVEL_BACKGROUND);
  browser->tasks_until_poll -= browser->tasks_until_poll > 0;
  return lg_job_pop(browser_list(loop, LIST_IDLING));
}

int64_t lg_browser_page_wake_ns(lg_loop *loop) {
  const browser_state *browser = browser_of(loop);
  const browser_frames *frames = &browser->frames;
  bool may_idle = browser_wants_idle_period(loop) && !frames->answers_input;
  int64_t wake_ns = may_idle ? browser->idle_deadline_ns : LG_NEVER;
  return frames->stage == FRAME_WANTED ? earlier(wake_ns, frames->arrival_ns) : wake_ns;
}
