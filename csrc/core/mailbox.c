#include "core/host.h"

typedef struct letter {
  lg_link link;
  lg_callback callback;
} letter;

void lg_mailbox_init(lg_mailbox *mailbox) {
  *mailbox = (lg_mailbox){.read_fd = -1, .write_fd = -1, .forward_fd = -1};
  lg_lock_init(&mailbox->lock);
  lg_list_init(&mailbox->letters);
}

int lg_mailbox_fd(lg_mailbox *mailbox) {
  if (mailbox->read_fd >= 0) return mailbox->read_fd;
  int ends[2];
  int status = lg_wake_pipe_open(ends);
  if (status) return status;
  lg_lock_acquire(&mailbox->lock);
  mailbox->read_fd = ends[0];
  mailbox->write_fd = ends[1];
  lg_lock_release(&mailbox->lock);
  return ends[0];
}

void lg_mailbox_drain_fd(lg_mailbox *mailbox) {
  char bytes[64];
  for (int count = sizeof bytes; count == sizeof bytes;) {
    count = lg_wake_pipe_read(mailbox->read_fd, bytes, sizeof bytes);
    for (int i = 0; i < count; i++) {
      if (bytes[i] && mailbox->forward_fd >= 0) lg_wake_pipe_write(mailbox->forward_fd, bytes[i]);
    }
  }
}

int lg_loop_wake_fd(lg_loop *loop) {
  int status = lg_check(loop);
  if (!status) status = lg_mailbox_fd(&loop->mailbox);
  return status < 0 ? status : loop->mailbox.write_fd;
}

void lg_loop_forward_wakes(lg_loop *loop, int fd) {
  lg_mailbox *mailbox = &loop->mailbox;
  if (mailbox->forward_fd >= 0 && mailbox->read_fd >= 0 && !lg_check(loop)) {
    lg_mailbox_drain_fd(mailbox);
  }
  mailbox->forward_fd = fd;
}

int lg_post(lg_loop *loop, lg_callback callback) {
  if (lg_is_forked(loop)) return lg_refuse(loop, &callback, LG_EFORKED);
  letter *posted = malloc(sizeof *posted);
  if (!posted) return lg_refuse(loop, &callback, -ENOMEM);
  posted->callback = callback;
  lg_mailbox *mailbox = &loop->mailbox;
  lg_lock_acquire(&mailbox->lock);
  bool closed = mailbox->closed;
  if (!closed) {
    lg_list_push(&mailbox->letters, &posted->link);
    bool was_awake = atomic_exchange(&mailbox->has_letters, true);
    if (!was_awake && mailbox->write_fd >= 0) lg_wake_pipe_write(mailbox->write_fd, 0);
  }
  lg_lock_release(&mailbox->lock);
  if (!closed) return 0;
  free(posted);
  return lg_refuse(loop, &callback, LG_ECLOSED);
}

/* Out of memory: the letters wait for the next run, ahead of those that came meanwhile. */
static int put_back(lg_mailbox *mailbox, lg_link *letters) {
  lg_lock_acquire(&mailbox->lock);
  lg_list_splice(letters, &mailbox->letters);
  lg_list_splice(&mailbox->letters, letters);
  atomic_store(&mailbox->has_letters, true);
  lg_lock_release(&mailbox->lock);
  return -ENOMEM;
}

int lg_mailbox_deliver(lg_loop *loop) {
  lg_mailbox *mailbox = &loop->mailbox;
  if (!atomic_load(&mailbox->has_letters)) return 0;
  lg_link letters;
  lg_list_init(&letters);
  lg_lock_acquire(&mailbox->lock);
  lg_list_splice(&letters, &mailbox->letters);
  atomic_store(&mailbox->has_letters, false);
  lg_lock_release(&mailbox->lock);
  for (letter *posted; !lg_list_empty(&letters); free(posted)) {
    posted = (letter *)letters.next;
    uint32_t site = lg_describe(loop, &posted->callback);
    lg_job *job = lg_job_at(loop, site, LG_ROLE_CALL, &(lg_callback){0});
    if (!job) return put_back(mailbox, &letters);
    job->callback = posted->callback;
    lg_list_pop(&letters);
    loop->host->deliver(loop, job);
  }
  return 0;
}

int lg_mailbox_visit(lg_mailbox *mailbox, lg_visitor visit, void *state) {
  LG_LIST_EACH(link, &mailbox->letters) {
    int stop = lg_callback_visit(&((letter *)link)->callback, visit, state);
    if (stop) return stop;
  }
  return 0;
}

void lg_mailbox_close(lg_loop *loop) {
  lg_mailbox *mailbox = &loop->mailbox;
  /* In a forked child, the thread that holds the lock may not exist. */
  bool shared = !lg_is_forked(loop);
  if (shared) lg_lock_acquire(&mailbox->lock);
  mailbox->closed = true; /* from here on no other thread touches the letters */
  atomic_store(&mailbox->has_letters, false);
  if (mailbox->read_fd >= 0) {
    lg_fd_close(mailbox->read_fd);
    lg_fd_close(mailbox->write_fd);
    mailbox->read_fd = mailbox->write_fd = -1;
  }
  if (shared) lg_lock_release(&mailbox->lock);
  for (letter *posted; (posted = (letter *)lg_list_pop(&mailbox->letters));) {
    lg_callback_release(loop, &posted->callback);
    free(posted);
  }
}
