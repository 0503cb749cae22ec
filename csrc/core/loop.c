/* What any caller may ask of a loop. assemble.c makes and frees it. */
#include "core/loop.h"

#include <string.h>

int lg_loop_hold(lg_loop *loop, bool hold) {
  int status = lg_check(loop);
  if (status) return status;
  if (!hold && !loop->holds) return -EINVAL;
  loop->holds = hold ? loop->holds + 1 : loop->holds - 1;
  loop->touched |= hold;
  return 0;
}

int lg_loop_check(const lg_loop *loop) { return lg_check(loop); }

void *lg_loop_data(const lg_loop *loop) { return loop->data; }

lg_phase lg_loop_phase(const lg_loop *loop) { return loop->phase; }

uint64_t lg_loop_steps(const lg_loop *loop) { return loop->steps; }

const char *lg_strerror(int code) {
  switch (code) {
    case LG_ECLOSED:
      return "the loop is closed";
    case LG_ERUNNING:
      return "the loop is running: this can't be done from inside one of its callbacks";
    case LG_ETHREAD:
      return "the loop belongs to the thread that made it";
    case LG_EFORKED:
      return "the loop belongs to the parent process: make a new one after a fork";
    case LG_EHOST:
      return "this belongs to another host";
    case LG_EFOREIGN:
      return "the promise belongs to another loop";
    case LG_EPOLICY:
      return "the policy chose no job that is ready";
    case LG_ENONAME:
      return "the host name gives no address";
    default:
      return strerror(-code); /* NOLINT(concurrency-mt-unsafe): constant for known codes */
  }
}
