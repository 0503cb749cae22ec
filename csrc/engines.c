/* The real engines, each as a host with a set of rules. */
#include "engines.h"

#include <string.h>

static const struct {
  const char *name;
  lg_host_kind host;
  lg_rules rules;
} engines[] = {
    /* The first engine of each host is its default. */
    {"node", LG_HOST_NODE, {.await_ticks = 1, .least_delay_ms = 1, .fatal_rejections = true}},
    {"node10",
     LG_HOST_NODE,
     {.drain = LG_DRAIN_BATCH,
      .await_ticks = 3,
      .least_delay_ms = 1,
      .timers_first = true,
      .timer_handles = true}},
    {"browser",
     LG_HOST_BROWSER,
     {.await_ticks = 1,
      .clamp_ms = 4,
      .clamp_after = 6,
      .timer_leeway = true,
      .message_bursts = true,
      .close_drops_messages = true,
      .observer_repeats = true,
      .thenables_inherit = true}},
    {"firefox",
     LG_HOST_BROWSER,
     {.await_ticks = 1,
      .clamp_ms = 4,
      .clamp_after = 4,
      .timer_batch_ms = 4,
      .interval_drift = true}},
};
enum { ENGINE_COUNT = sizeof engines / sizeof *engines };

const lg_rules *lg_rules_of(const char *engine, lg_host_kind *host) {
  for (size_t i = 0; i < ENGINE_COUNT; i++) {
    if (strcmp(engines[i].name, engine) != 0) continue;
    if (host) *host = engines[i].host;
    return &engines[i].rules;
  }
  return NULL;
}

const lg_rules *lg_default_rules(lg_host_kind host) {
  static const lg_rules none = {.await_ticks = 1};
  for (size_t i = 0; i < ENGINE_COUNT; i++) {
    if (engines[i].host == host) return &engines[i].rules;
  }
  return &none;
}

bool lg_rules_fit(const lg_rules *rules, lg_host_kind host) {
  bool has_nodes = rules->timers_first || rules->timer_handles || rules->fatal_rejections;
  bool has_pages = rules->clamp_ms || rules->clamp_after || rules->timer_batch_ms ||
                   rules->timer_leeway || rules->interval_drift || rules->message_bursts ||
                   rules->close_drops_messages || rules->observer_repeats ||
                   rules->thenables_inherit;
  for (int source = 0; source < LG_TASK_SOURCES; source++) {
    if (rules->source_ranks[source] > LG_TASK_SOURCES) return false;
    has_pages |= rules->source_ranks[source] > 0;
  }
  bool is_in_range = (unsigned)rules->drain <= LG_DRAIN_BATCH &&
                     (rules->await_ticks == 1 || rules->await_ticks == 3) &&
                     rules->least_delay_ms <= LG_MAX_RULE_MS &&
                     rules->timer_resolution_ms <= LG_MAX_RULE_MS &&
                     rules->clamp_ms <= LG_MAX_RULE_MS && rules->timer_batch_ms <= LG_MAX_RULE_MS &&
                     rules->clamp_after <= LG_MAX_CLAMP_AFTER;
  return is_in_range &&
         ((host == LG_HOST_NODE && !has_pages) || (host == LG_HOST_BROWSER && !has_nodes));
}
