/* The simulated back end. Its terms:
 *
 * An arrival is a completion that is still to come. Only arrivals.c decides when it does.
 * A channel is a chain of arrivals that must come in order, such as the chunks on one socket.
 * A rival is whatever could run before an arrival: a timer, an immediate or other I/O. */
#ifndef LG_SIMULATION_H
#define LG_SIMULATION_H

#include "base/heap.h"
#include "io/state.h"

/* The times between which something may arrive. With no stated latency: now and LG_NEVER. */
typedef struct lg_window {
  int64_t earliest_ns, latest_ns;
} lg_window;

/* What the simulation was told about how long some I/O takes. */
typedef struct lg_stated_latency {
  lg_latency range; /* unless there is a function to draw it */
  lg_draw_latency draw;
  void *data;
} lg_stated_latency;

/* What may be late in a plan: an arrival, or a rival that it could be held back for. */
typedef struct lg_contender {
  uint32_t name, lateness;
  bool has_lateness;
} lg_contender;

typedef struct lg_arrival {
  lg_heap_node node; /* keyed by its earliest time, then by the order asked */
  lg_link link;      /* in lg_simulation.possible, once it has left the heap */
  int64_t latest_ns;
  struct lg_arrival *before, *after; /* its neighbours in its channel */
  struct lg_arrival **channel;       /* where the channel's last arrival is kept */
  uint64_t passed_over;              /* the moment() at which it was last held back, or 0 */
  lg_contender contender;
  uint64_t newest_when_offered; /* the last id, when it first got a lateness */
  /* Is called once, and takes over `subject`. The loop is NULL if the simulation closed first. */
  void (*arrive)(lg_loop *loop, struct lg_arrival *arrival);
  void *subject;
} lg_arrival;

/* An open socket or file. */
typedef struct lg_descriptor {
  struct lg_simulated_socket *socket;
  struct lg_simulated_file *file; /* NULL for one on disk */
  int disk_fd;
  lg_medium disk_medium;
  size_t position; /* of the next read from `file` */
  const lg_stated_latency *latency;
  bool is_open;
  int next_unused; /* if it is not open: another such descriptor, or -1 */
} lg_descriptor;

typedef struct lg_simulation {
  lg_heap future;   /* arrivals whose earliest time has not come */
  lg_link possible; /* arrivals that may come in this poll phase */
  uint64_t next_id, time_jumps;
  bool waited_in_vain; /* arrivals were held back for a rival that will never run by itself */
  /* An arrival is named after what last came, so its name holds when unrelated ones are moved. */
  uint32_t cause, consequences;
  lg_contender ready_work, next_timer;
  uint32_t waits_in_a_row; /* for those two, with no arrival between */

  lg_descriptor *descriptors;
  size_t descriptor_count, descriptor_capacity;
  int first_unused; /* a descriptor, or -1 */
  lg_link listeners;
  uint16_t last_port;
  lg_link channels; /* those of lg_simulate_io */
} lg_simulation;

static inline lg_simulation *lg_simulation_of(const lg_loop *loop) {
  return loop->io->backend_state;
}

static inline bool lg_latency_is_valid(const lg_latency *latency) {
  return !latency || (latency->low_ms >= 0 && latency->low_ms <= latency->high_ms &&
                      latency->high_ms <= (double)LG_MAX_TIME_MS);
}

/* arrivals.c */
lg_window lg_window_from(int64_t start_ns, const lg_latency *latency);
/* For I/O that starts now. The latency may be NULL. */
lg_window lg_window_for(lg_loop *loop, const lg_stated_latency *latency);
/* For the next I/O that the program starts. */
uint32_t lg_arrival_name(lg_loop *loop);
/* The channel may be NULL. The result is NULL when out of memory. */
lg_arrival *lg_arrival_new(lg_loop *loop, lg_window window, lg_arrival **channel,
                           void (*arrive)(lg_loop *, lg_arrival *), void *subject);
void lg_arrival_cancel(lg_loop *loop, lg_arrival *arrival);
int lg_arrivals_poll(lg_loop *loop, int64_t until_ns);
/* Decides which of the possible arrivals come now, and delivers them. */
void lg_arrivals_choose(lg_loop *loop);
int64_t lg_arrivals_next_ns(const lg_loop *loop);
void lg_arrivals_close(lg_loop *loop);

/* backend.c */
/* Checks the caller and the clock, and starts the back end. */
int lg_simulation_start(lg_loop *loop);
int lg_descriptor_new(lg_loop *loop, lg_descriptor descriptor);
/* The pointer is good until the next descriptor is made. */
static inline lg_descriptor *lg_descriptor_at(const lg_loop *loop, int fd) {
  return &lg_simulation_of(loop)->descriptors[fd];
}

/* files.c */
const lg_stated_latency *lg_simulated_latency(lg_loop *loop, const char *name);
int lg_simulated_file_attempt(lg_loop *loop, lg_op *op);
/* Gives `other` the loop's files and latencies, in place of its own. */
int lg_simulated_files_share(lg_loop *loop, lg_loop *other);
void lg_simulated_files_free(struct lg_simulated_files *files);

/* sockets.c */
int lg_simulated_listen(lg_loop *loop, const lg_address *address, bool reuse_port);
int lg_simulated_connect(lg_loop *loop, const lg_address *address);
int lg_simulated_address(lg_loop *loop, int fd, bool of_peer, lg_address *address);
void lg_simulated_shut_down(lg_loop *loop, int fd, bool both_ways);
int lg_simulated_socket_attempt(lg_loop *loop, lg_op *op);
void lg_simulated_socket_submit(lg_loop *loop, lg_op *op);
void lg_simulated_socket_cancel(lg_loop *loop, lg_op *op);
void lg_simulated_socket_close(lg_loop *loop, struct lg_simulated_socket *socket);

/* pool.c */
/* Runs the work for which a thread is free. */
void lg_simulated_pool_start(lg_loop *loop);

#endif
