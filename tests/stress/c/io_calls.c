/* Simulated files, sockets and work. Each connection carries the same text from its start. */
#include <string.h>

#include "world.h"

enum { TEXT_BYTES = 1 << 20, FIRST_PORT = 8000 };

static const char *const paths[] = {"a", "./a", "folder/b", "folder", "", "127.0.0.1:8000"};

static const char *text(void) {
  static char bytes[TEXT_BYTES];
  if (bytes[1]) return bytes;
  for (uint32_t i = 0; i < TEXT_BYTES; i++) bytes[i] = (char)(i + i / 251);
  return bytes;
}

static size_t pick_size(void) {
  uint8_t size = next_byte();
  return size < UINT8_MAX - 1 ? size : (UINT8_MAX + 1 - size) * (size_t)140000;
}

static lg_latency pick_latency(void) {
  double low_ms = pick_ms();
  return (lg_latency){low_ms, low_ms + pick_ms()};
}

static lg_result file_done(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_io_event *event = input.value;
  EXPECT(event->kind == LG_IO_DONE && checked(event->error) <= 0);
  return run_ticket(loop, self, LG_OK(NULL));
}

static void use_file(void) {
  uint8_t how = next_byte();
  const char *path = PICK(paths);
  if (how % 8 == 0) {
    checked(lg_simulate_file(world.loop, path, text(), pick_size()));
  } else if (how % 8 == 1) {
    checked(lg_simulate_latency(world.loop, how & 8 ? path : NULL, pick_latency()));
  } else {
    lg_callback callback = new_callback(file_done);
    int status = how % 2 ? lg_write_file(world.loop, path, text(), pick_size(), how & 8, callback)
                         : (how & 8 ? lg_stat_file : lg_read_file)(world.loop, path, callback);
    scheduled(callback, status, NULL);
  }
}

static void work(void *blocks, bool cancelled) {
  EXPECT(world.unfinished_work-- > 0);
  if (blocks && !cancelled) checked(lg_block(world.loop, 2));
}

static void start_operation(void) {
  uint8_t how = next_byte();
  lg_latency latency = how & 1 ? pick_latency() : (lg_latency){0};
  const lg_latency *given = how & 1 ? &latency : NULL;
  lg_callback callback = new_callback(run_ticket);
  uint64_t *id = &((value *)callback.data)->operation;
  world.unfinished_work += how / 2 % 2;
  int status = how & 2 ? lg_queue_work(world.loop, work, how & 4 ? &world : NULL, given, callback)
                       : lg_simulate_io(world.loop, given, how / 4 % 4, callback, id);
  scheduled(callback, status, &world.tasks[how / 64]);
}

/* ---- Streams. A stream's ticket is owed its LG_IO_CLOSE. ---- */

static lg_result hear(lg_loop *loop, const lg_callback *self, lg_result input);

static void accept_from(lg_stream *listener) {
  lg_callback callback = new_callback(hear);
  int status = lg_stream_accept(listener, callback, &((value *)callback.data)->stream);
  scheduled(callback, status, &PICK(world.streams));
}

static lg_result hear(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_io_event *event = input.value;
  value *ticket = self->data;
  EXPECT(event->stream == ticket->stream && checked(event->error) <= 0);
  if (event->kind == LG_IO_OPEN) EXPECT(!ticket->opened && !ticket->received);
  if (event->kind == LG_IO_DATA || event->kind == LG_IO_END) EXPECT(!ticket->ended);
  ticket->opened |= event->kind == LG_IO_OPEN;
  ticket->ended |= event->kind == LG_IO_END;
  if (event->size && !ticket->is_file) {
    EXPECT(!memcmp(event->bytes, text() + ticket->received, event->size));
  }
  ticket->received += event->size;
  if (event->kind == LG_IO_DATA && !event->size && next_byte() % 8 != 7) accept_from(event->stream);
  lg_result result = run_ticket(loop, self, LG_OK(NULL));
  ticket->may_run = ticket->must_run = event->kind != LG_IO_CLOSE;
  if (event->kind == LG_IO_CLOSE) ticket->stream = NULL;
  return result;
}

static void open_stream(void) {
  uint8_t how = next_byte();
  uint16_t port = FIRST_PORT + how / 32 % 2;
  lg_callback callback = new_callback(hear);
  value *ticket = callback.data;
  int status = 0;
  if ((ticket->is_file = how % 4 == 3)) {
    lg_file_mode mode = (lg_file_mode)(how / 4 % 3);
    status = lg_stream_file(world.loop, PICK(paths), mode, callback, &ticket->stream);
  } else if (how % 4) {
    status = lg_connect(world.loop, "127.0.0.1", port, callback, &ticket->stream);
  } else {
    status = lg_listen(world.loop, NULL, port, how & 4, callback, &ticket->stream);
  }
  scheduled(callback, status, &world.streams[how / 64]);
}

static void write_more(value *ticket) {
  size_t size = pick_size();
  if (ticket->sent + size > TEXT_BYTES) return;
  if (checked(lg_stream_write(ticket->stream, text() + ticket->sent, size)) < 0) return;
  ticket->sent += size;
}

static void use_stream(void) {
  uint8_t how = next_byte();
  value *ticket = world.streams[how % SLOTS];
  lg_stream *stream = ticket && !world.closing ? ticket->stream : NULL;
  if (!stream) return;
  switch (how / SLOTS % 10) {
    case 0:
      EXPECT(!lg_stream_end(stream));
      break;
    case 1:
      EXPECT(!lg_stream_destroy(stream));
      break;
    case 2:
      EXPECT(!lg_stream_pause(stream, how & 128));
      break;
    case 3:
      EXPECT(!lg_stream_set_ref(stream, how & 128));
      break;
    case 4:
      EXPECT(!lg_stream_flush(stream));
      break;
    case 5:
      checked(lg_stream_address(stream, how & 128, &(lg_address){0}));
      break;
    case 6:
      checked(lg_stream_on(stream, (lg_io_kind)(next_byte() % (LG_IO_DONE + 1)),
                           (lg_callback){.fn = hear, .data = retain(ticket)}));
      break;
    default:
      write_more(ticket);
  }
}

void make_an_io_call(void) {
  static const call calls[] = {use_file, start_operation, open_stream, use_stream, use_stream};
  PICK(calls)();
}
