/* Runs on a core that was built with -DLG_SIMULATION_ONLY, and needs no more than that does. */
#include <errno.h>
#include <string.h>

#include "expect.h"

static lg_host_kind host;
static char story[256];

static void print_situation(void) { (void)fprintf(stderr, "host %d, story%s", host, story); }

static void tell(lg_loop *loop, const char *text, size_t size) {
  size_t used = strlen(story);
  int now_ms = (int)(lg_now_ns(loop) / LG_NS_PER_MS);
  (void)snprintf(story + used, sizeof story - used, " %.*s@%d", (int)size, text, now_ms);
}

static lg_result say(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)input;
  tell(loop, self->data, strlen(self->data));
  return LG_OK(NULL);
}

static lg_result hear(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self;
  const lg_io_event *event = input.value;
  if (event->error == -ENOENT) tell(loop, "missing", strlen("missing"));
  if (event->size) tell(loop, event->bytes, event->size);
  return LG_OK(NULL);
}

static lg_result greet(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)loop, (void)self;
  const lg_io_event *event = input.value;
  lg_stream *client = NULL;
  if (event->kind != LG_IO_DATA) return LG_OK(NULL);
  EXPECT(!lg_stream_accept(event->stream, CALLBACK(hear, NULL), &client));
  EXPECT(lg_stream_write(client, "socket", strlen("socket")) == 1 && !lg_stream_end(client));
  EXPECT(!lg_stream_destroy(event->stream));
  return LG_OK(NULL);
}

static void work(void *loop, bool cancelled) { EXPECT(!cancelled && !lg_block(loop, 50)); }

static void simulate(void) {
  lg_loop *loop = NULL;
  lg_stream *stream = NULL;
  lg_timer timer;
  story[0] = '\0';
  EXPECT(!lg_loop_new(&loop, &(lg_options){.host = host, .virtual_clock = true, .record = true}));
  EXPECT(!lg_simulate_latency(loop, "note", (lg_latency){20, 20}));
  EXPECT(!lg_simulate_latency(loop, "localhost:80", (lg_latency){15, 15}));
  lg_timer_init(&timer, NULL);
  EXPECT(!lg_set_timeout(loop, &timer, 10, CALLBACK(say, "timer")));
  EXPECT(!lg_queue_microtask(loop, CALLBACK(say, "microtask")));
  EXPECT(!lg_read_file(loop, "nowhere", CALLBACK(hear, NULL)));
  EXPECT(!lg_write_file(loop, "./note", "file", strlen("file"), false, CALLBACK(hear, NULL)));
  EXPECT(!lg_read_file(loop, "note", CALLBACK(hear, NULL)));
  EXPECT(!lg_listen(loop, NULL, 80, false, CALLBACK(greet, NULL), &stream));
  EXPECT(!lg_connect(loop, "localhost", 80, CALLBACK(hear, NULL), &stream));
  EXPECT(!lg_stream_end(stream));
  EXPECT(!lg_queue_work(loop, work, loop, NULL, CALLBACK(say, "pool")));
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE);
  EXPECT(!strcmp(story, " microtask@0 missing@0 timer@10 file@20 socket@30 pool@50"));
  lg_loop_free(loop);
}

int main(void) {
  for (host = LG_HOST_NODE; host <= LG_HOST_BROWSER; host++) simulate();
  lg_loop *real = NULL;
  EXPECT(!lg_loop_new(&real, NULL));
  EXPECT(lg_read_file(real, "note", CALLBACK(hear, NULL)) == -ENOTSUP);
  lg_loop_free(real);
  return 0;
}
