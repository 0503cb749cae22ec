/* Files, TCP, the pool and notes on every back end, with each allocation and system call spoiled
 * in turn. No byte may be wrong, a job that is not
 * done whole must say why, and each ends exactly once. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../c/expect.h"
#include "faults.h"

enum { TEXT_BYTES = 70000, MAX_FD = 64, PATIENCE_S = 30 };

static lg_io_options options;
static fault_kind kind;
static unsigned nth;
static bool and_all_after;
static char text[TEXT_BYTES];

static void print_situation(void) {
  (void)fprintf(stderr, "back end %d, features off %u, fault %d at call %u%s", options.backend,
                options.ring_features_off, kind, nth, and_all_after ? " and all after" : "");
}

static bool is_simulated(void) { return options.backend == LG_BACKEND_SIMULATED; }

/* Whether the status is good. A failure needs a cause, and a short transfer is none. */
static bool succeeded(int status) {
  if (status < 0) EXPECT(faults_struck() && kind != FAULT_SHORT);
  return status >= 0;
}

/* ---- Jobs ---- */

typedef struct job {
  bool started, ended;
  int error;
  size_t received;
  lg_stream *stream;
} job;

static int unended;

static void start(job *self, int status) {
  self->started = succeeded(status);
  unended += self->started;
}

static bool went_well(const job *self) { return self->ended && !self->error; }

static lg_result hear(lg_loop *loop, const lg_callback *self, lg_result input) {
  job *heard = self->data;
  const lg_io_event *event = input.value ? input.value : &(lg_io_event){.kind = LG_IO_DONE};
  EXPECT(heard->started && !heard->ended && heard->received + event->size <= TEXT_BYTES);
  if (!succeeded(event->error)) heard->error = event->error;
  if (event->size) EXPECT(!memcmp(event->bytes, text + heard->received, event->size));
  heard->received += event->stat ? event->stat->size : event->size;
  heard->ended = event->kind == LG_IO_CLOSE || event->kind == LG_IO_DONE;
  unended -= heard->ended;
  return LG_OK(NULL);
}

/* A run may fail, and then the next goes on from there. Says if none did. */
static bool finish_jobs(lg_loop *loop) {
  lg_limits limits = {.deadline_ns = lg_now_ns(loop) + LG_NS_PER_MS * 1000 * PATIENCE_S};
  int stop = 0;
  int failures = 0;
  for (; !succeeded(stop = lg_loop_run(loop, &limits)); failures++) faults_end();
  EXPECT(stop == LG_STOP_DONE && !unended);
  return !failures;
}

/* ---- Files ---- */

static void read_back(lg_loop *loop, const char *path) {
  job readers[3] = {0};
  start(&readers[0], lg_read_file(loop, path, CALLBACK(hear, &readers[0])));
  start(&readers[1], lg_stat_file(loop, path, CALLBACK(hear, &readers[1])));
  start(&readers[2],
        lg_stream_file(loop, path, LG_FILE_READ, CALLBACK(hear, &readers[2]), &readers[2].stream));
  finish_jobs(loop);
  for (int i = 0; i < 3; i++) {
    EXPECT(!went_well(&readers[i]) || readers[i].received == TEXT_BYTES);
    EXPECT(readers[i].error != -ENOENT);
  }
}

static void write_and_end(lg_stream *stream) {
  enum { FIRST_BYTES = 100 };
  EXPECT(lg_stream_write(stream, text, FIRST_BYTES) >= 0);
  EXPECT(lg_stream_write(stream, text + FIRST_BYTES, TEXT_BYTES - FIRST_BYTES) >= 0);
  EXPECT(!lg_stream_end(stream));
}

static void use_files(lg_loop *loop) {
  const char *path = is_simulated() ? "simulated" : "whole";
  job whole = {0};
  job streamed = {0};
  start(&whole, lg_write_file(loop, path, text, TEXT_BYTES, false, CALLBACK(hear, &whole)));
  start(&streamed, lg_stream_file(loop, "streamed", LG_FILE_WRITE, CALLBACK(hear, &streamed),
                                  &streamed.stream));
  if (streamed.started) write_and_end(streamed.stream);
  finish_jobs(loop);
  if (went_well(&whole)) read_back(loop, path);
  if (went_well(&streamed)) read_back(loop, "streamed");
}

/* The simulation copies a file from the disk to append to it. */
static void append_to_disk(lg_loop *loop) {
  if (!is_simulated()) return;
  job appended = {0};
  for (int tries = 0; tries < 2 && !went_well(&appended); tries++) {
    appended = (job){0};
    start(&appended, lg_write_file(loop, "on disk", "", 0, true, CALLBACK(hear, &appended)));
    finish_jobs(loop);
  }
  read_back(loop, "on disk");
}

/* ---- TCP ---- */

static job listener, client, served;

static lg_result echo(lg_loop *loop, const lg_callback *self, lg_result input) {
  lg_io_event event = *(const lg_io_event *)input.value;
  char *room = NULL;
  if (event.kind == LG_IO_DATA) {
    room = sure_memory(lg_chunk_room(&event));
    event.size = lg_chunk_take(&event, room);
    event.bytes = room;
    EXPECT(lg_stream_write(event.stream, event.bytes, event.size) >= 0);
  }
  if (event.kind == LG_IO_END) EXPECT(!lg_stream_end(event.stream));
  lg_result result = hear(loop, self, LG_OK(&event));
  free(room);
  return result;
}

static lg_result accept_one(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_io_event *event = input.value;
  if (event->kind == LG_IO_DATA) {
    start(&served, lg_stream_accept(event->stream, CALLBACK(echo, &served), &served.stream));
    if (!served.started) served.error = -ENOMEM;
  }
  if (event->kind == LG_IO_ERROR) faults_end(); /* it tries again for as long as it takes */
  return hear(loop, self, input);
}

static lg_result hear_echo(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_io_event *event = input.value;
  if (event->kind == LG_IO_CLOSE && !listener.ended) EXPECT(!lg_stream_destroy(listener.stream));
  return hear(loop, self, input);
}

static void use_tcp(lg_loop *loop) {
  lg_address address;
  listener = client = served = (job){0};
  start(&listener,
        lg_listen(loop, NULL, 0, false, CALLBACK(accept_one, &listener), &listener.stream));
  if (!listener.started) return;
  EXPECT(!lg_stream_address(listener.stream, false, &address));
  start(&client,
        lg_connect(loop, "localhost", address.port, CALLBACK(hear_echo, &client), &client.stream));
  if (client.started) {
    write_and_end(client.stream);
  } else {
    EXPECT(!lg_stream_destroy(listener.stream));
  }
  finish_jobs(loop);
  EXPECT(!went_well(&client) || client.received == TEXT_BYTES || served.error || listener.error);
}

/* ---- The pool ---- */

static atomic_int unworked;

static void work(void *data, bool cancelled) { unworked--; }

static void use_pool(lg_loop *loop) {
  job jobs[3] = {0};
  unworked = 2;
  start(&jobs[0], lg_queue_work(loop, work, NULL, NULL, CALLBACK(hear, &jobs[0])));
  start(&jobs[1], lg_queue_work(loop, work, NULL, NULL, CALLBACK(hear, &jobs[1])));
  start(&jobs[2], lg_post(loop, (lg_callback){.fn = hear, .data = &jobs[2], .label = "posted"}));
  finish_jobs(loop);
  EXPECT(!unworked);
}

/* ---- Notes between two peers ---- */

static void *wrap_note(size_t size, char **room) {
  static char note[TEXT_BYTES + sizeof(size_t)];
  *room = note + sizeof size;
  return memcpy(note, &size, sizeof size);
}

static lg_result hear_note(lg_loop *loop, const lg_callback *self, lg_result input) {
  lg_io_event event = {.kind = LG_IO_DATA, .bytes = (char *)input.value + sizeof event.size};
  memcpy(&event.size, input.value, sizeof event.size);
  return hear(loop, self, LG_OK(&event));
}

static bool never_switch(lg_loop *caller, lg_loop *worker) {
  (void)caller, (void)worker;
  abort();
}

/* A simulated worker ends before it starts. On the real clock, both ends are on this loop. */
static bool connect_peers(lg_loop *loop, lg_peer **peers) {
  if (is_simulated()) {
    lg_loop *worker = NULL;
    bool made = succeeded(lg_loop_new(&worker, &(lg_options){.virtual_clock = true})) &&
                succeeded(lg_peer_branch(loop, worker, wrap_note, never_switch, peers, peers + 1));
    lg_loop_free(worker);
    return made;
  }
  int ends[2];
  int files[] = {memfd_create("one", 0), memfd_create("other", 0)};
  EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  for (int i = 0; i < 2; i++) {
    int order[] = {files[i], files[!i]};
    if (!succeeded(lg_peer_open(loop, ends[i], order, wrap_note, &peers[i]))) close(ends[i]);
  }
  EXPECT(!close(files[0]) && !close(files[1]));
  return peers[0] && peers[1];
}

static void use_peers(lg_loop *loop) {
  lg_peer *peers[2] = {0};
  job heard = {0};
  if (!connect_peers(loop, peers)) return;
  EXPECT(!lg_peer_on(peers[0], LG_NOTE_MESSAGE, CALLBACK(hear_note, &heard)));
  start(&heard, lg_peer_on(peers[0], LG_NOTE_EXIT, CALLBACK(hear, &heard)));
  EXPECT(!lg_peer_listen(peers[0], true) && !lg_peer_set_ref(peers[0], true));
  bool sent =
      !is_simulated() && succeeded(lg_peer_send(peers[1], LG_NOTE_MESSAGE, text, TEXT_BYTES));
  if (!is_simulated()) lg_peer_release(peers[1]);
  bool failed = !finish_jobs(loop);
  EXPECT(!sent || failed || kind == FAULT_SYSTEM || heard.received == TEXT_BYTES);
}

/* ---- The sweep ---- */

static int open_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < MAX_FD; fd++) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

typedef void (*scenario)(lg_loop *loop);

static bool is_struck(scenario play) {
  int descriptors = open_descriptors();
  lg_loop *loop = NULL;
  lg_options recorded = {.host = (lg_host_kind)(and_all_after && nth % 2),
                         .virtual_clock = is_simulated(),
                         .record = true};
  faults_begin(kind, nth, and_all_after);
  if (succeeded(lg_loop_new(&loop, &recorded)) && succeeded(lg_io_configure(loop, &options))) {
    play(loop);
    EXPECT(!lg_loop_close(loop)); /* This waits for a name lookup, which has descriptors open. */
  }
  lg_loop_free(loop);
  faults_end();
  EXPECT(open_descriptors() == descriptors);
  return faults_struck();
}

static unsigned sweep(scenario play) {
  unsigned runs = 0;
  for (kind = FAULT_MEMORY; kind <= FAULT_SHORT; kind++) {
    for (nth = 1;; nth++, runs += 2) {
      and_all_after = false;
      if (!is_struck(play)) break;
      and_all_after = true;
      is_struck(play);
    }
  }
  return runs;
}

static bool is_available(void) {
  lg_loop *loop = NULL;
  EXPECT(!lg_loop_new(&loop, &(lg_options){.virtual_clock = is_simulated()}));
  int status = lg_io_configure(loop, &options);
  lg_loop_free(loop);
  EXPECT(!status || options.backend < LG_BACKEND_POLL);
  return !status;
}

int main(void) {
  static const lg_io_options all[] = {
      {.backend = LG_BACKEND_SIMULATED},
      {.backend = LG_BACKEND_POLL},
      {.backend = LG_BACKEND_EPOLL},
      {.backend = LG_BACKEND_IO_URING, .ring_entries = 8},
      {.backend = LG_BACKEND_IO_URING, .ring_entries = 8, .ring_features_off = UINT32_MAX},
      {.backend = LG_BACKEND_IO_URING,
       .ring_entries = 8,
       .ring_features_off = LG_RING_MULTISHOT_RECEIVE},
  };
  static const scenario scenarios[] = {use_files, append_to_disk, use_tcp, use_pool, use_peers};
  for (uint32_t i = 0; i < TEXT_BYTES; i++) text[i] = (char)(i + i / 251);
  FILE *file = fopen("on disk", "wb");
  EXPECT(file && fwrite(text, TEXT_BYTES, 1, file) == 1 && !fclose(file));
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    options = all[i];
    if (!is_available()) continue;
    unsigned runs = 0;
    for (size_t j = 0; j < sizeof scenarios / sizeof *scenarios; j++) runs += sweep(scenarios[j]);
    printf("back end %d: %u runs with faults\n", options.backend, runs);
  }
  return 0;
}
