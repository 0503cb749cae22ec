/* Files, TCP and the pool from C, on every back end. The sanitizers watch what is left behind. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "expect.h"

enum { BIG_BYTES = 3000000, CLIENTS = 6, JOBS = 200, FILES = 150, MAX_FD = 256 };

static lg_io_options options;
static char big[BIG_BYTES];

static void print_situation(void) {
  (void)fprintf(stderr, "back end %d, %u entries, features off %u", options.backend,
                options.ring_entries, options.ring_features_off);
}

static bool is_simulated(void) { return options.backend == LG_BACKEND_SIMULATED; }

static lg_loop *new_loop(void) {
  lg_loop *loop = NULL;
  lg_io_info info;
  EXPECT(!lg_loop_new(&loop, &(lg_options){.virtual_clock = is_simulated()}));
  EXPECT(!lg_io_configure(loop, &options));
  EXPECT(!lg_io_describe(loop, &info) && info.backend == options.backend);
  return loop;
}

static void run(lg_loop *loop) { EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE); }

static void run_for_a_moment(lg_loop *loop) {
  lg_limits limits = {.deadline_ns = lg_now_ns(loop) + 2 * LG_NS_PER_MS, .until_deadline = true};
  EXPECT(lg_loop_run(loop, &limits) >= 0);
}

/* What a callback has heard. All data is expected to be the start of `big`. */
typedef struct heard {
  size_t bytes, stat_size;
  int error, events[LG_IO_DONE + 1];
} heard;

static lg_result hear(lg_loop *loop, const lg_callback *self, lg_result input) {
  heard *all = self->data;
  const lg_io_event *event = input.value;
  all->events[event->kind]++;
  if (event->error) all->error = event->error;
  if (event->stat) all->stat_size = event->stat->size;
  if (event->size) EXPECT(!memcmp(event->bytes, big + all->bytes, event->size));
  all->bytes += event->size;
  EXPECT(lg_loop_phase(loop) == (event->kind == LG_IO_CLOSE ? LG_PHASE_CLOSE : LG_PHASE_POLL));
  return LG_OK(NULL);
}

static void test_whole_files(void) {
  lg_loop *loop = new_loop();
  heard written = {0};
  EXPECT(!lg_write_file(loop, "small", big, 100, false, CALLBACK(hear, &written)));
  EXPECT(!lg_write_file(loop, "big", big, BIG_BYTES - 10, false, CALLBACK(hear, &written)));
  run(loop);
  EXPECT(!lg_write_file(loop, "big", big + BIG_BYTES - 10, 10, true, CALLBACK(hear, &written)));
  run(loop);
  EXPECT(written.events[LG_IO_DONE] == 3 && !written.error);

  heard whole = {0};
  heard missing = {0};
  heard small[FILES] = {0};
  EXPECT(!lg_read_file(loop, "./big", CALLBACK(hear, &whole)));
  EXPECT(!lg_stat_file(loop, "big", CALLBACK(hear, &whole)));
  EXPECT(!lg_read_file(loop, "missing", CALLBACK(hear, &missing)));
  for (int i = 0; i < FILES; i++) EXPECT(!lg_read_file(loop, "small", CALLBACK(hear, &small[i])));
  run(loop);
  EXPECT(whole.bytes == BIG_BYTES && whole.stat_size == BIG_BYTES && missing.error == -ENOENT);
  for (int i = 0; i < FILES; i++) EXPECT(small[i].bytes == 100);
  lg_loop_free(loop);
}

static void test_file_streams(void) {
  lg_loop *loop = new_loop();
  lg_stream *stream = NULL;
  heard writer = {0};
  EXPECT(!lg_stream_file(loop, "streamed", LG_FILE_WRITE, CALLBACK(hear, &writer), &stream));
  EXPECT(lg_stream_write(stream, big, 10) == 1);
  EXPECT(lg_stream_write(stream, big + 10, BIG_BYTES - 10) == 0);
  EXPECT(!lg_stream_end(stream) && lg_stream_write(stream, big, 1) == -EPIPE);
  run(loop);
  EXPECT(!writer.error && writer.events[LG_IO_OPEN] == 1 && writer.events[LG_IO_CLOSE] == 1);

  heard reader = {0};
  EXPECT(!lg_stream_file(loop, "streamed", LG_FILE_READ, CALLBACK(hear, &reader), &stream));
  run(loop);
  EXPECT(reader.bytes == BIG_BYTES && reader.events[LG_IO_END] == 1);
  EXPECT(!reader.error && reader.events[LG_IO_CLOSE] == 1);
  lg_loop_free(loop);
}

static lg_result echo(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)loop, (void)self;
  const lg_io_event *event = input.value;
  if (event->kind == LG_IO_DATA && !lg_stream_write(event->stream, event->bytes, event->size)) {
    EXPECT(!lg_stream_pause(event->stream, true));
  }
  if (event->kind == LG_IO_DRAIN) EXPECT(!lg_stream_pause(event->stream, false));
  if (event->kind == LG_IO_END) EXPECT(!lg_stream_end(event->stream));
  return LG_OK(NULL);
}

static lg_result accept_echo(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)loop;
  const lg_io_event *event = input.value;
  lg_stream *stream = NULL;
  if (event->kind != LG_IO_DATA) return LG_OK(NULL);
  EXPECT(!lg_stream_accept(event->stream, CALLBACK(echo, NULL), &stream));
  if (--*(int *)self->data == 0) EXPECT(!lg_stream_destroy(event->stream));
  return LG_OK(NULL);
}

static uint16_t start_echo(lg_loop *loop, int *clients_left) {
  lg_stream *listener = NULL;
  lg_address address;
  EXPECT(!lg_listen(loop, NULL, 0, false, CALLBACK(accept_echo, clients_left), &listener));
  EXPECT(!lg_stream_address(listener, false, &address) && !strcmp(address.host, "127.0.0.1"));
  return address.port;
}

static void test_echo(void) {
  lg_loop *loop = new_loop();
  int clients_left = CLIENTS;
  uint16_t port = start_echo(loop, &clients_left);
  heard clients[CLIENTS] = {0};
  lg_stream *stream = NULL;
  for (int i = 0; i < CLIENTS; i++) {
    const char *host = i ? "127.0.0.1" : "localhost";
    EXPECT(!lg_connect(loop, host, port, CALLBACK(hear, &clients[i]), &stream));
    EXPECT(lg_stream_write(stream, big, BIG_BYTES >> i) >= 0 && !lg_stream_end(stream));
  }
  run(loop);
  for (int i = 0; i < CLIENTS; i++) {
    EXPECT(clients[i].bytes == (size_t)BIG_BYTES >> i && !clients[i].error);
    EXPECT(clients[i].events[LG_IO_END] == 1 && clients[i].events[LG_IO_CLOSE] == 1);
  }
  heard refused = {0};
  EXPECT(!lg_connect(loop, "127.0.0.1", port, CALLBACK(hear, &refused), &stream));
  run(loop);
  EXPECT(refused.error == -ECONNREFUSED && refused.events[LG_IO_CLOSE] == 1);
  lg_loop_free(loop);
}

/* This program leaves SIGPIPE as it is, so one would end it. */
static void test_dead_reader_raises_no_signal(void) {
  for (int is_socket = 0; is_socket < 2; is_socket++) {
    int ends[2];
    EXPECT(!(is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)));
    close(ends[0]);
    lg_loop *loop = new_loop();
    lg_stream *stream = NULL;
    heard writer = {0};
    EXPECT(!lg_stream_open(loop, ends[1], CALLBACK(hear, &writer), &stream));
    EXPECT(lg_stream_write(stream, big, 10) == 1);
    run(loop);
    EXPECT(writer.error == -EPIPE);
    lg_loop_free(loop);
  }
}

static atomic_int worked, cancelled;

static void work(void *result, bool is_cancelled) {
  atomic_fetch_add(is_cancelled ? &cancelled : &worked, 1);
  if (result) *(int *)result = 1;
}

static lg_result after_work(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)loop, (void)input;
  ++*(int *)self->data;
  return LG_OK(NULL);
}

static void test_pool(void) {
  lg_loop *loop = new_loop();
  int results[JOBS] = {0};
  for (int i = 0; i < JOBS; i++) {
    EXPECT(!lg_queue_work(loop, work, &results[i], NULL, CALLBACK(after_work, &results[i])));
  }
  run(loop);
  for (int i = 0; i < JOBS; i++) EXPECT(results[i] == 2);
  lg_loop_free(loop);
}

static void *free_loop(void *loop) {
  lg_loop_free(loop);
  return NULL;
}

static void test_closing_with_everything_in_flight(int moments, bool from_another_thread) {
  lg_loop *loop = new_loop();
  heard files[3] = {0};
  heard clients[2] = {0};
  lg_stream *stream = NULL;
  int clients_left = CLIENTS;
  uint16_t port = start_echo(loop, &clients_left);
  EXPECT(!lg_connect(loop, "127.0.0.1", port, CALLBACK(hear, &clients[0]), &stream));
  EXPECT(lg_stream_write(stream, big, BIG_BYTES) == 0 && !lg_stream_pause(stream, true));
  if (!from_another_thread) {
    EXPECT(!lg_connect(loop, "localhost", port, CALLBACK(hear, &clients[1]), &stream));
    EXPECT(!lg_read_file(loop, "big", CALLBACK(hear, &files[0])));
    EXPECT(!lg_stream_file(loop, "big", LG_FILE_READ, CALLBACK(hear, &files[1]), &stream));
    EXPECT(!lg_write_file(loop, "other", big, BIG_BYTES, false, CALLBACK(hear, &files[2])));
    if (!is_simulated()) EXPECT(!lg_read_file(loop, "fifo", CALLBACK(hear, &files[2])));
  }
  for (int i = 0; i < moments; i++) run_for_a_moment(loop);
  if (from_another_thread) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, free_loop, loop) && !pthread_join(thread, NULL));
    return;
  }
  worked = cancelled = 0;
  for (int i = 0; i < JOBS; i++) EXPECT(!lg_queue_work(loop, work, NULL, NULL, (lg_callback){0}));
  EXPECT(!lg_loop_close(loop) && worked + cancelled == JOBS);
  lg_loop_free(loop);
}

static int open_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < MAX_FD; fd++) count += fcntl(fd, F_GETFD) >= 0;
  return count;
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
      {.backend = LG_BACKEND_IO_URING},
      {.backend = LG_BACKEND_IO_URING, .ring_entries = 1},
      {.backend = LG_BACKEND_IO_URING, .ring_features_off = LG_RING_MULTISHOT_RECEIVE},
      {.backend = LG_BACKEND_IO_URING, .ring_features_off = UINT32_MAX},
      {.backend = LG_BACKEND_EPOLL},
      {.backend = LG_BACKEND_POLL},
      {.backend = LG_BACKEND_SIMULATED},
  };
  for (uint32_t i = 0; i < BIG_BYTES; i++) big[i] = (char)(i + i / 251);
  EXPECT(!mkfifo("fifo", S_IRUSR | S_IWUSR));
  int descriptors = open_descriptors();
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    options = all[i];
    if (!is_available()) continue;
    test_whole_files();
    test_file_streams();
    test_echo();
    test_pool();
    if (!is_simulated()) test_dead_reader_raises_no_signal();
    for (int moments = 0; moments < 3; moments++) {
      test_closing_with_everything_in_flight(moments, false);
      test_closing_with_everything_in_flight(moments, true);
    }
    EXPECT(open_descriptors() == descriptors);
  }
  return 0;
}
