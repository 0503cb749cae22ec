/* Makes a loop from its parts, and takes it apart again. No other file knows them all. */
#include "core/ports.h"
#include "engines.h"
#include "host/asyncio/asyncio.h"
#include "host/browser/browser.h"
#include "host/node/node.h"
#include "io/io.h"
#include "workers/timeline.h"

static const lg_outside outside = {
    .poll = lg_io_poll,
    .poll_more = lg_io_poll_more,
    .next_ns = lg_io_next_ns,
    .by_chance = lg_io_by_chance,
    .queue_notices = lg_peers_catch_up,
    .wait_for_others = lg_timeline_sleep,
    .receive = lg_timeline_deliver,
    .reach = lg_timeline_reach,
};

const lg_host *lg_host_of(lg_host_kind kind) {
  if (kind == LG_HOST_ASYNCIO) return &lg_asyncio_host;
  if (kind == LG_HOST_BROWSER) return &lg_browser_host;
  return kind == LG_HOST_NODE ? &lg_node_host : NULL;
}

int lg_loop_new(lg_loop **made, const lg_options *options) {
  static const lg_options defaults;
  lg_watch_forks();
  if (!options) options = &defaults;
  const lg_host *host = lg_host_of(options->host);
  *made = NULL;
  if (!host || (options->rules && !lg_rules_fit(options->rules, options->host))) return -EINVAL;
  lg_loop *loop = calloc(1, sizeof *loop + host->state_size);
  if (!loop) return -ENOMEM;

  loop->binding = options->binding ? *options->binding : lg_plain_binding;
  loop->data = options->data;
  loop->host = host;
  loop->rules = options->rules ? *options->rules : *lg_default_rules(options->host);
  lg_renew_budget(loop);
  loop->outside = &outside;
  loop->thread = lg_thread_id();
  loop->fork_count = lg_forks;
  for (int i = 0; i < LG_LIST_COUNT; i++) lg_list_init(&loop->lists[i]);
  lg_mailbox_init(&loop->mailbox);
  lg_list_init(&loop->open_ports);
  lg_list_init(&loop->closed_ports);
  lg_list_init(&loop->values);
  lg_list_init(&loop->peers);
  lg_list_init(&loop->notices);
  host->init(loop);
  loop->recorder = (lg_recorder){.on = options->record,
                                 .max_events = options->max_events ? options->max_events : LG_NO_ID,
                                 .running = LG_NO_ID};
  loop->clock = (lg_clock){.is_virtual = options->virtual_clock, .origin_ns = lg_monotonic_ns()};
  *made = loop;
  return 0;
}

const lg_rules *lg_loop_rules(const lg_loop *loop) { return &loop->rules; }

bool lg_loop_warns(const lg_loop *loop) { return loop->warns; }

void lg_loop_abandon(lg_loop *loop) {
  loop->closed = true;
  lg_io_close(loop, false);
  lg_mailbox_close(loop);
  lg_link *list = NULL;
  for (size_t i = 0; (list = lg_loop_list_at(loop, i)); i++) lg_jobs_cancel(loop, list);
  lg_release(loop, lg_loop_take_error(loop));
  lg_peers_close(loop);
}

int lg_loop_close(lg_loop *loop) {
  if (loop->closed) return 0;
  int status = lg_check_caller(loop);
  if (status == LG_ETHREAD) return status;
  if (loop->running) return LG_ERUNNING;
  loop->closed = true;
  lg_io_close(loop, !loop->was_interrupted);
  lg_loop_abandon(loop);
  return 0;
}

void lg_loop_free(lg_loop *loop) {
  if (!loop) return;
  lg_loop_abandon(loop);
  lg_io_free(loop);
  loop->host->destroy(loop);
  lg_ports_destroy(loop);
  lg_list_free(&loop->values);
  lg_slab_destroy(&loop->jobs);
  lg_chooser_destroy(&loop->chooser);
  lg_recorder_destroy(&loop->recorder);
  free(loop);
}

int lg_loop_visit(lg_loop *loop, lg_visitor visit, void *state) {
  int stop = loop->error ? visit(loop->error, state) : 0;
  const lg_link *list = NULL;
  for (size_t i = 0; (list = lg_loop_list_at(loop, i)); i++) {
    LG_LIST_EACH(link, list) stop = stop ? stop : lg_job_visit((lg_job *)link, visit, state);
  }
  if (!stop) stop = lg_mailbox_visit(&loop->mailbox, visit, state);
  if (!stop) stop = lg_peers_visit(loop, visit, state);
  return stop ? stop : lg_io_visit(loop, visit, state);
}
