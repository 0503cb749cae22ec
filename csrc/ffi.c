/* Other ways to say what loopglass.h says with structs. No behaviour is decided here. */
#include <string.h>

#include "core/loop.h"

struct lg_setup {
  lg_options options;
  lg_binding binding;
  lg_call call;
  lg_make make;
};

const char *lg_version(void) { return "0.1.0"; }

static lg_result call(lg_loop *loop, const lg_callback *self, lg_result input) {
  if (!loop->call) return (lg_result){LG_ABORT, NULL};
  void *value = NULL;
  lg_result_kind kind = loop->call(loop, self->data, input.kind, input.value, &value);
  return (lg_result){kind, value};
}

lg_callback lg_callback_for(void *data) { return (lg_callback){.fn = call, .data = data}; }

static lg_callback thenable(lg_loop *loop, void *value) {
  (void)loop;
  return lg_callback_for(value);
}

static lg_result make(lg_loop *loop, lg_made what, const lg_result *items, size_t count) {
  return LG_OK(loop->make(loop, what, items, count));
}

lg_setup *lg_setup_new(void) {
  lg_setup *setup = malloc(sizeof *setup);
  if (!setup) return NULL;
  *setup = (lg_setup){.options.binding = &setup->binding, .binding = lg_plain_binding};
  setup->binding.thenable = thenable;
  return setup;
}

void lg_setup_free(lg_setup *setup) { free(setup); }

static bool is(const char *text, const char *word) { return text && !strcmp(text, word); }

static int set_flag(bool *flag, const char *value, const char *no, const char *yes) {
  if (!is(value, no) && !is(value, yes)) return -EINVAL;
  *flag = is(value, yes);
  return 0;
}

static int set_count(uint32_t *count, const char *value) {
  if (!value || !*value || value[strspn(value, "0123456789")]) return -EINVAL;
  unsigned long long number = strtoull(value, NULL, 10);
  if (number > UINT32_MAX) return -EINVAL;
  *count = (uint32_t)number;
  return 0;
}

static int set_host(lg_options *options, const char *value) {
  const lg_rules *rules = value ? lg_rules_of(value, &options->host) : NULL;
  if (rules) options->rules = rules;
  return rules ? 0 : -EINVAL;
}

int lg_setup_set(lg_setup *setup, const char *name, const char *value) {
  lg_options *options = &setup->options;
  if (is(name, "host")) return set_host(options, value);
  if (is(name, "clock")) return set_flag(&options->virtual_clock, value, "real", "virtual");
  if (is(name, "record")) return set_flag(&options->record, value, "false", "true");
  return is(name, "max_events") ? set_count(&options->max_events, value) : -EINVAL;
}

int lg_setup_bind(lg_setup *setup, const char *name, void (*function)(void)) {
  lg_binding *binding = &setup->binding;
  const struct {
    const char *name;
    void *member;
  } members[] = {
      {"call", (void *)&setup->call},
      {"make", (void *)&setup->make},
      {"retain", (void *)&binding->retain},
      {"release", (void *)&binding->release},
      {"describe", (void *)&binding->describe},
      {"report", (void *)&binding->report},
      {"interrupted", (void *)&binding->interrupted},
      {"before_wait", (void *)&binding->before_wait},
      {"after_wait", (void *)&binding->after_wait},
  };
  for (size_t i = 0; function && i < sizeof members / sizeof *members; i++) {
    if (!is(name, members[i].name)) continue;
    memcpy(members[i].member, (void *)&function, sizeof function);
    if (setup->make) binding->make = make;
    return 0;
  }
  return -EINVAL;
}

int lg_loop_open(lg_loop **loop, const lg_setup *setup) {
  bool retains = setup->binding.retain != lg_plain_binding.retain;
  bool releases = setup->binding.release != lg_plain_binding.release;
  *loop = NULL;
  if (!setup->call || retains != releases || (retains && !setup->make)) return -EINVAL;
  int status = lg_loop_new(loop, &setup->options);
  if (status) return status;
  (*loop)->call = setup->call;
  (*loop)->make = setup->make;
  return 0;
}

lg_timer *lg_timer_new(void) {
  lg_timer *timer = malloc(sizeof *timer);
  if (timer) lg_timer_init(timer, NULL);
  return timer;
}

int lg_timer_free(lg_loop *loop, lg_timer *timer) {
  int status = timer ? lg_timer_clear(loop, timer) : 0;
  if (status || !timer) return status;
  lg_timer_dispose(loop, timer);
  free(timer);
  return 0;
}
