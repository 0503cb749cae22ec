/* The simulation as a back end, and lg_simulate_io, with which a caller adds I/O of its own. */
#include "base/array.h"
#include "io/simulated/simulation.h"

/* A channel that lg_simulate_io was given by number. */
typedef struct lg_channel {
  lg_link link;
  uint64_t number;
  lg_arrival *last;
} lg_channel;

int lg_simulation_start(lg_loop *loop) {
  return loop->clock.is_virtual ? lg_io_start(loop) : -ENOTSUP;
}

static int open_simulation(lg_loop *loop) {
  lg_simulation *simulation = loop->io->backend_state = calloc(1, sizeof *simulation);
  if (!simulation) return -ENOMEM;
  lg_list_init(&simulation->possible);
  lg_list_init(&simulation->listeners);
  lg_list_init(&simulation->channels);
  simulation->first_unused = -1;
  return 0;
}

int lg_descriptor_new(lg_loop *loop, lg_descriptor descriptor) {
  lg_simulation *simulation = lg_simulation_of(loop);
  int fd = simulation->first_unused;
  if (fd >= 0) {
    simulation->first_unused = simulation->descriptors[fd].next_unused;
  } else {
    lg_descriptor *table = lg_array_reserve(simulation->descriptors, simulation->descriptor_count,
                                            &simulation->descriptor_capacity, sizeof *table);
    if (!table) return -ENOMEM;
    simulation->descriptors = table;
    fd = (int)simulation->descriptor_count++;
  }
  descriptor.is_open = true;
  simulation->descriptors[fd] = descriptor;
  return fd;
}

static void close_descriptor(lg_loop *loop, int fd) {
  lg_simulation *simulation = lg_simulation_of(loop);
  if (!simulation) return; /* Closing the simulation has closed every descriptor. */
  lg_descriptor closed = simulation->descriptors[fd];
  LG_ASSERT(closed.is_open);
  simulation->descriptors[fd] = (lg_descriptor){.next_unused = simulation->first_unused};
  simulation->first_unused = fd;
  if (closed.socket) {
    lg_simulated_socket_close(loop, closed.socket);
  } else if (!closed.file) {
    lg_fd_close(closed.disk_fd);
  }
}

static int attempt(lg_loop *loop, lg_op *op) {
  if (op->medium == LG_MEDIUM_SOCKET) return lg_simulated_socket_attempt(loop, op);
  if (op->kind != LG_OP_CLOSE) return lg_simulated_file_attempt(loop, op);
  close_descriptor(loop, op->fd);
  op->fd = -1;
  return 0;
}

/* A whole series takes effect at once, when it arrives. */
static void op_arrives(lg_loop *loop, lg_arrival *arrival) {
  lg_op *op = arrival->subject;
  op->arrival = NULL;
  op->active = false;
  if (!loop) return;
  do {
    op->result = attempt(loop, op);
  } while (op->advance && op->advance(op));
  op->done(loop, op);
}

static int submit(lg_loop *loop, lg_op *op) {
  if (op->medium == LG_MEDIUM_SOCKET && op->kind != LG_OP_CONNECT) {
    lg_simulated_socket_submit(loop, op);
    return 0;
  }
  const lg_stated_latency *latency =
      op->fd < 0 ? lg_simulated_latency(loop, op->path) : lg_descriptor_at(loop, op->fd)->latency;
  op->arrival = lg_arrival_new(loop, lg_window_for(loop, latency), NULL, op_arrives, op);
  return op->arrival ? 0 : -ENOMEM;
}

static void cancel(lg_loop *loop, lg_op *op) {
  if (op->arrival) {
    lg_arrival_cancel(loop, op->arrival);
  } else {
    lg_simulated_socket_cancel(loop, op);
  }
  op->arrival = NULL;
  op->active = false;
}

static void close_simulation(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  lg_arrivals_close(loop);
  for (size_t fd = 0; fd < simulation->descriptor_count; fd++) {
    if (simulation->descriptors[fd].is_open) close_descriptor(loop, (int)fd);
  }
  lg_list_free(&simulation->channels);
  free(simulation->descriptors);
  free(simulation);
  loop->io->backend_state = NULL;
}

static const lg_system simulated_system = {.attempt = attempt,
                                           .listen = lg_simulated_listen,
                                           .connect = lg_simulated_connect,
                                           .shut_down = lg_simulated_shut_down,
                                           .close = close_descriptor,
                                           .address = lg_simulated_address};

const lg_backend lg_simulated_backend = {.system = &simulated_system,
                                         .open = open_simulation,
                                         .submit = submit,
                                         .cancel = cancel,
                                         .poll = lg_arrivals_poll,
                                         .close = close_simulation};

static lg_arrival **find_channel(lg_simulation *simulation, uint64_t number) {
  lg_channel *idle = NULL;
  LG_LIST_EACH(link, &simulation->channels) {
    lg_channel *channel = (lg_channel *)link;
    if (channel->number == number) return &channel->last;
    if (!channel->last) idle = channel;
  }
  if (!idle) {
    if (!(idle = calloc(1, sizeof *idle))) return NULL;
    lg_list_push(&simulation->channels, &idle->link);
  }
  idle->number = number;
  return &idle->last;
}

static void request_arrives(lg_loop *loop, lg_arrival *arrival) {
  lg_request *request = arrival->subject;
  request->arrival = NULL;
  if (loop) lg_request_complete(loop, request);
}

int lg_simulate_io(lg_loop *loop, const lg_latency *latency, uint64_t channel_number,
                   lg_callback callback, uint64_t *id) {
  int status = lg_latency_is_valid(latency) ? lg_simulation_start(loop) : -EINVAL;
  if (status) return lg_refuse(loop, &callback, status);
  lg_request *request = NULL;
  if ((status = lg_request_new(loop, sizeof *request, &callback, &request))) return status;
  lg_simulation *simulation = lg_simulation_of(loop);
  lg_arrival **channel = channel_number ? find_channel(simulation, channel_number) : NULL;
  if (channel || !channel_number) {
    request->arrival = lg_arrival_new(loop, lg_window_from(loop->clock.now_ns, latency), channel,
                                      request_arrives, request);
  }
  if (!request->arrival) return lg_request_drop(loop, request, -ENOMEM);
  request->arrival_id = simulation->next_id;
  if (id) *id = request->arrival_id;
  return 0;
}

int lg_simulate_cancel(lg_loop *loop, uint64_t id) {
  int status = lg_simulation_start(loop);
  if (status || !id) return status == LG_ECLOSED ? 0 : status;
  LG_LIST_EACH(link, &loop->io->requests) {
    lg_request *request = LG_CONTAINER(link, lg_request, link);
    if (request->arrival_id != id || loop->current == &request->job.job) continue;
    if (request->arrival) {
      lg_arrival_cancel(loop, request->arrival);
      return lg_request_drop(loop, request, 0);
    }
    lg_request_free(loop, request);
    break;
  }
  return 0;
}
