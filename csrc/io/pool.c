#include "io/state.h"

struct lg_pool {
  lg_lock lock;
  lg_condition has_work;
  lg_link queued, finished;
  atomic_bool has_finished;
  bool stopped;
  int wake_fd;
  size_t unfinished; /* queued or running */
  uint32_t users;    /* the threads that have not left yet, and the loop */
  uint32_t running, size, thread_count;
  lg_thread threads[];
};

static _Thread_local struct {
  lg_pool *pool;
  lg_pool_item *item;
} this_thread;

void lg_pool_hand_back(lg_loop *loop, lg_link *items) {
  for (lg_pool_item *item; (item = (lg_pool_item *)lg_list_pop(items));) item->done(loop, item);
}

/* The caller has the lock, and this releases it. Whoever leaves last frees the pool. */
static void leave(lg_pool *pool) {
  bool last = --pool->users == 0;
  lg_lock_release(&pool->lock);
  if (!last) return;
  lg_pool_hand_back(NULL, &pool->finished);
  lg_condition_destroy(&pool->has_work);
  lg_lock_destroy(&pool->lock);
  free(pool);
}

static void finish(lg_pool *pool, lg_pool_item *item) {
  pool->unfinished--;
  lg_list_push(&pool->finished, &item->link);
  if (pool->stopped || atomic_exchange(&pool->has_finished, true)) return;
  lg_wake_pipe_write(pool->wake_fd, 0);
}

lg_pool_item *lg_pool_continue(bool (*suits)(const lg_pool_item *running,
                                             const lg_pool_item *next)) {
  lg_pool *pool = this_thread.pool;
  if (!pool) return NULL;
  lg_lock_acquire(&pool->lock);
  bool goes_on =
      !lg_list_empty(&pool->queued) && suits(this_thread.item, (lg_pool_item *)pool->queued.next);
  if (goes_on) {
    finish(pool, this_thread.item);
    this_thread.item = (lg_pool_item *)lg_list_pop(&pool->queued);
  }
  lg_lock_release(&pool->lock);
  return goes_on ? this_thread.item : NULL;
}

static void run_one(lg_pool *pool) {
  lg_pool_item *item = this_thread.item = (lg_pool_item *)pool->queued.next;
  lg_list_remove(&item->link);
  pool->running++;
  LG_ASSERT(pool->running <= pool->thread_count && pool->running <= pool->unfinished);
  lg_lock_release(&pool->lock);
  item->run(item);
  lg_lock_acquire(&pool->lock);
  pool->running--;
  finish(pool, this_thread.item);
}

static void *serve(void *argument) {
  lg_pool *pool = this_thread.pool = argument;
  lg_lock_acquire(&pool->lock);
  while (!pool->stopped) {
    if (lg_list_empty(&pool->queued)) {
      lg_condition_wait(&pool->has_work, &pool->lock);
    } else {
      run_one(pool);
    }
  }
  leave(pool);
  return NULL;
}

static lg_pool *new_pool(int wake_fd, uint32_t size) {
  lg_pool *pool = calloc(1, sizeof *pool + size * sizeof(lg_thread));
  if (!pool) return NULL;
  lg_lock_init(&pool->lock);
  lg_condition_init(&pool->has_work);
  lg_list_init(&pool->queued);
  lg_list_init(&pool->finished);
  pool->wake_fd = wake_fd;
  pool->users = 1;
  pool->size = size;
  return pool;
}

int lg_pool_submit(lg_loop *loop, lg_pool **slot, uint32_t size, lg_pool_item *item) {
  if (!*slot && !(*slot = new_pool(loop->mailbox.write_fd, size))) return -ENOMEM;
  lg_pool *pool = *slot;
  lg_lock_acquire(&pool->lock);
  bool all_busy = pool->unfinished >= pool->thread_count;
  int status = 0;
  if (all_busy && pool->thread_count < pool->size) {
    status = lg_thread_start(&pool->threads[pool->thread_count], serve, pool);
    pool->thread_count += !status;
    pool->users += !status;
  }
  if (pool->thread_count) {
    status = 0; /* Fewer threads than were wanted will do. */
    lg_list_push(&pool->queued, &item->link);
    pool->unfinished++;
  }
  lg_lock_release(&pool->lock);
  if (!all_busy) lg_condition_wake_one(&pool->has_work);
  return status;
}

bool lg_pool_has_finished(const lg_pool *pool) { return pool && atomic_load(&pool->has_finished); }

void lg_pool_deliver(lg_loop *loop, lg_pool *pool) {
  if (!lg_pool_has_finished(pool)) return;
  lg_link finished;
  lg_list_init(&finished);
  lg_lock_acquire(&pool->lock);
  lg_list_splice(&finished, &pool->finished);
  atomic_store(&pool->has_finished, false);
  lg_lock_release(&pool->lock);
  lg_pool_hand_back(loop, &finished);
}

void lg_pool_stop(lg_loop *loop, lg_pool **slot, lg_pool_ending ending) {
  lg_pool *pool = *slot;
  *slot = NULL;
  /* A forked child has none of the threads, and their lists may be half changed. */
  if (!pool || lg_is_forked(loop)) return;
  lg_link dropped;
  lg_list_init(&dropped);
  lg_lock_acquire(&pool->lock);
  pool->stopped = true;
  bool busy = pool->running;
  lg_list_splice(&dropped, &pool->queued);
  lg_condition_wake_all(&pool->has_work);
  lg_lock_release(&pool->lock);

  bool unlocks = busy && ending == LG_POOL_WAIT_UNLOCKED;
  if (unlocks) loop->binding.before_wait(loop);
  for (uint32_t i = 0; i < pool->thread_count; i++) {
    if (busy && ending == LG_POOL_LEAVE) {
      lg_thread_detach(pool->threads[i]);
    } else {
      lg_thread_join(pool->threads[i]);
    }
  }
  if (unlocks) loop->binding.after_wait(loop);
  lg_pool_hand_back(NULL, &dropped);
  lg_lock_acquire(&pool->lock);
  leave(pool);
}
