/* A binding that counts references. Each value is a block of its own, so AddressSanitizer sees
 * one that is released twice or used too late. */
#include <stdlib.h>

#include "world.h"

value *new_value(value_kind kind) {
  value *self = sure_memory(sizeof *self);
  self->kind = kind;
  self->references = 1;
  self->finalizes = world.reentrant && next_byte() % 2;
  self->back = &world.values;
  if ((self->next = world.values)) self->next->back = &self->next;
  return world.values = self;
}

void *retain(void *counted) {
  if (counted) EXPECT(((value *)counted)->references++ > 0);
  return counted;
}

static void dispose_promise(value *self) {
  world.disposing++;
  lg_promise_dispose(&self->promise);
  world.disposing--;
}

static void dispose_timer(value *self) {
  if (!self->timer.owner) {
    cancel_ticket(self->timer.callback.data);
    EXPECT(!lg_timer_clear(world.loop, &self->timer));
  }
  EXPECT(!lg_timer_is_pending(&self->timer));
  lg_timer_dispose(world.loop, &self->timer);
}

void release(void *counted) {
  value *self = counted;
  if (!self) return;
  EXPECT(self->references > 0);
  if (world.clearing && self->kind == TICKET) cancel_ticket(self);
  if (--self->references) return;
  if ((*self->back = self->next)) self->next->back = self->back;
  bool is_lost = self->must_run && !world.closing && !(self->is_reaction && world.disposing);
  EXPECT(!is_lost);
  if (self->kind == PROMISE) dispose_promise(self);
  if (self->kind == TIMER) dispose_timer(self);
  bool finalizes = self->finalizes;
  free(self);
  if (finalizes) make_a_call();
}

void set_slot(value **slot, value *held) {
  value *old = *slot;
  *slot = held;
  release(old);
}

/* ---- The binding ---- */

static void collect_garbage(void) {
  if (world.reentrant && next_byte() % 2) make_a_call();
}

static void retain_for_core(void *counted) { retain(counted); }

static lg_promise *new_promise(lg_loop *loop) {
  collect_garbage();
  void *volatile room = malloc(1); /* so that this can fail in its turn */
  if (!room) return NULL;
  free(room);
  value *self = new_value(PROMISE);
  lg_promise_init(&self->promise, loop, self);
  return &self->promise;
}

static lg_result subscribe(lg_loop *loop, const lg_callback *self, lg_result input) {
  lg_promise *promise = input.value;
  uint32_t turn = lg_promise_turn(promise);
  lg_result result = run_ticket(loop, self, input);
  if (result.kind == LG_ABORT || next_byte() % 2) return result;
  checked(lg_promise_resolve(promise, turn, result));
  return LG_OK(NULL);
}

static lg_callback thenable(lg_loop *loop, void *counted) {
  collect_garbage();
  ((value *)counted)->may_run = true;
  return (lg_callback){.fn = subscribe, .data = counted};
}

static lg_result make(lg_loop *loop, lg_made what, const lg_result *items, size_t count) {
  for (size_t i = 0; i < count; i++) release(retain(items[i].value));
  collect_garbage();
  return LG_OK(new_value(PLAIN));
}

static uint32_t describe(lg_loop *loop, const lg_callback *callback) {
  collect_garbage();
  return 0;
}

static void report(lg_loop *loop, void *error) { release(retain(error)); }

static bool interrupted(lg_loop *loop) {
  bool was = world.interrupted;
  world.interrupted = false;
  return was;
}

static void around_wait(lg_loop *loop) {}

const lg_binding counting_binding = {.retain = retain_for_core,
                                     .release = release,
                                     .new_promise = new_promise,
                                     .thenable = thenable,
                                     .make = make,
                                     .describe = describe,
                                     .report = report,
                                     .interrupted = interrupted,
                                     .before_wait = around_wait,
                                     .after_wait = around_wait};

/* ---- What a garbage collector does ---- */

static int find(void *counted, void *state) {
  if (counted) ((value *)counted)->found++;
  return 0;
}

void expect_references_add_up(void) {
  value **const slots[] = {world.timers, world.promises, world.tasks, world.streams,
                           world.listeners};
  for (size_t i = 0; i < COUNT(slots) * SLOTS; i++) find(slots[i / SLOTS][i % SLOTS], NULL);
  lg_loop_visit(world.loop, find, NULL);
  for (value *each = world.values; each; each = each->next) {
    if (each->kind == PROMISE) lg_promise_visit(&each->promise, find, NULL);
    if (each->kind == TIMER) lg_timer_visit(&each->timer, find, NULL);
  }
  for (value *each = world.values; each; each = each->next) {
    EXPECT(each->found == each->references);
    each->found = 0;
  }
}

void break_cycles(void) {
  for (value *each = retain(world.values), *next; each; each = next) {
    if (each->kind == PROMISE) dispose_promise(each);
    next = retain(each->next);
    release(each);
  }
}
