/* An echo server on loopback, with back-pressure. It prints its port.
 *
 *   cc echo.c $(loopglass --cflags --libs) -o echo */
#include <loopglass.h>
#include <stdio.h>

static lg_result on_socket(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_io_event *event = input.value;
  if (event->kind == LG_IO_DATA && !lg_stream_write(event->stream, event->bytes, event->size)) {
    lg_stream_pause(event->stream, true);
  }
  if (event->kind == LG_IO_DRAIN) lg_stream_pause(event->stream, false);
  if (event->kind == LG_IO_END) lg_stream_end(event->stream);
  return LG_OK(NULL);
}

static lg_result on_listener(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_io_event *event = input.value;
  lg_stream *socket = NULL;
  if (event->kind == LG_IO_DATA) {
    lg_stream_accept(event->stream, (lg_callback){.fn = on_socket}, &socket);
  }
  return LG_OK(NULL);
}

int main(void) {
  lg_loop *loop = NULL;
  lg_stream *listener = NULL;
  lg_address address;
  int status = lg_loop_new(&loop, NULL);
  if (!status)
    status = lg_listen(loop, NULL, 0, false, (lg_callback){.fn = on_listener}, &listener);
  if (!status) status = lg_stream_address(listener, false, &address);
  if (!status) {
    printf("%d\n", address.port);
    (void)fflush(stdout);
    status = lg_loop_run(loop, NULL);
  }
  if (status < 0) (void)fprintf(stderr, "%s\n", lg_strerror(status));
  lg_loop_free(loop);
  return status < 0;
}
