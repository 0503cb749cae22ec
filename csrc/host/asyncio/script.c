/* What the code around an asyncio loop does with it: run it, on any thread, and close it. */
#include "host/asyncio/asyncio.h"

int lg_asyncio_adopt(lg_loop *loop) {
  int status = asyncio_check(loop);
  if (status) return status;
  if (!loop->running) loop->thread = lg_thread_id();
  return lg_check_caller(loop);
}

void lg_asyncio_wake(lg_loop *loop) {
  lg_mailbox *mailbox = &loop->mailbox;
  if (asyncio_check(loop) || mailbox->write_fd < 0) return;
  if (!atomic_exchange(&mailbox->has_letters, true)) lg_wake_pipe_write(mailbox->write_fd, 0);
}

static lg_job *first_call(const lg_link *list) {
  LG_LIST_EACH(link, list) {
    if (!(((lg_job *)link)->flags & LG_JOB_IO)) return (lg_job *)link;
  }
  return NULL;
}

int lg_asyncio_clear(lg_loop *loop) {
  int status = asyncio_check(loop);
  for (int list = 0; !status && list < ASYNCIO_LIST_COUNT; list++) {
    for (lg_job *job; (job = first_call(&asyncio_of(loop)->lists[list]));) {
      lg_call_cancel(loop, job);
    }
  }
  return status;
}

int lg_asyncio_begin_script(lg_loop *loop, lg_callback name) {
  lg_job job = {.site = lg_describe(loop, &name), .queue = LG_QUEUE_SCRIPT};
  int status = lg_refuse(loop, &name, asyncio_check(loop));
  if (status) return status;
  if (loop->running || asyncio_of(loop)->in_script) return LG_ERUNNING;
  asyncio_of(loop)->in_script = true;
  loop->phase = LG_PHASE_SCRIPT;
  loop->reason = LG_REASON_OUTSIDE_LOOP;
  loop->steps++;
  if (loop->recorder.on) lg_record_scheduled(loop, &job, LG_READY);
  if (loop->recorder.on) lg_record_begin(loop, &job);
  return 0;
}

void lg_asyncio_end_script(lg_loop *loop) {
  if (asyncio_check(loop) || !asyncio_of(loop)->in_script) return;
  asyncio_of(loop)->in_script = false;
  if (loop->recorder.on) lg_record_end(loop, LG_VALUE);
}

void lg_asyncio_rename_step(lg_loop *loop, uint32_t site) {
  lg_event *events = loop->recorder.events;
  uint32_t begin = lg_running_event(loop);
  if (begin != LG_NO_ID) events[events[begin].id].site = site;
}
