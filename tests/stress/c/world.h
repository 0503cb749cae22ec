/* A program is a string of bytes. Each one that is read picks a call of the C API, or an argument
 * for it, and callbacks and finalizers read on from the same string. At its end all are zero. */
#ifndef WORLD_H
#define WORLD_H

#include <errno.h>

#include "faults.h"
#include "loopglass.h"

enum { SLOTS = 4 };

typedef enum value_kind { PLAIN, TICKET, PROMISE, TIMER } value_kind;

/* What the binding counts references to. A ticket stands for a callback, and for what it is owed.
 */
typedef struct value {
  struct value *next, **back; /* among all that are alive */
  value_kind kind;
  int references, found;
  bool finalizes; /* makes a call when it is released */
  bool may_run, must_run, has_run, is_running, repeats, is_reaction, is_optional, has_priority,
      is_asyncio_call;
  union {
    lg_promise promise;
    lg_timer timer;
    struct {
      lg_job *handle;
      uint64_t operation;
      lg_stream *stream;
      size_t sent, received;
      bool is_file, opened, ended;
    };
  };
} value;

extern struct world {
  const uint8_t *bytes, *end;
  lg_options options;
  lg_rules rules;
  lg_loop *loop;
  bool reentrant; /* the binding makes calls of its own, as a garbage collector may */
  bool closing, clearing, interrupted;
  int depth, disposing, unfinished_work;
  value *values;
  /* Each slot holds a reference. */
  value *timers[SLOTS], *promises[SLOTS], *tasks[SLOTS], *streams[SLOTS], *listeners[SLOTS];
  lg_port *ports[SLOTS];
  int ports_in_use;
} world;

_Noreturn void fail(const char *file, int line, const char *text);
#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline uint8_t next_byte(void) { return world.bytes < world.end ? *world.bytes++ : 0; }

#define PICK(array) ((array)[next_byte() % COUNT(array)])

/* values.c */
extern const lg_binding counting_binding;
value *new_value(value_kind kind);
void *retain(void *counted);
void release(void *counted);
/* Takes the reference. */
void set_slot(value **slot, value *held);
/* Outside of any callback: the visits must find exactly the references that were counted. */
void expect_references_add_up(void);
void break_cycles(void);

/* calls.c */
typedef void (*call)(void);
void make_a_call(void);
/* For the status of any call: running out of memory needs a cause. */
int checked(int status);
double pick_ms(void);
/* A callback for a new ticket. It is to be given to the core, and then to `scheduled`. */
lg_callback new_callback(lg_fn fn);
/* Puts the ticket in the slot, if there is one, when the status is good. */
void scheduled(lg_callback callback, int status, value **slot);
lg_result run_ticket(lg_loop *loop, const lg_callback *self, lg_result input);
void cancel_ticket(value *ticket);
/* Takes the reference. The promise may be NULL. */
void keep_promise(lg_promise *promise);

/* host_calls.c */
void post_task(void);
void cancel_task(void);
void use_page(void);
void use_port(void);
void release_ports(void);

/* variant_calls.c */
void pick_host(void);
void set_policy(lg_policy_kind kind);
void step_to_an_entry(void);
void charge(void);
void use_own_promises(void);
void use_asyncio(void);

/* io_calls.c */
void make_an_io_call(void);

/* recordings.c */
void expect_replay_matches(void);
void read_damaged_recording(void);
void read_arbitrary_events(void);

/* program.c */
int run_loop(const lg_limits *limits);
void close_loop(void);
/* Fails the nth allocation, if that isn't 0. */
void run_program(const uint8_t *bytes, size_t size, unsigned nth, bool and_all_after);

#endif
