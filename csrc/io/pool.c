#include <unistd.h>

#include "io/state.h"

/* Work may be an interpreter, and some systems give a thread only half a megabyte. */
#define STACK_BYTES ((size_t)8 << 20)

struct lg_pool {
  pthread_mutex_t lock;
  pthread_cond_t wanted;
  lg_link queued, finished;
  atomic_bool has_finished;
  bool stopped;
  int wake_fd;
  size_t unfinished; /* queued or running */
  uint32_t running, users, size, thread_count;
  pthread_t threads[];
};

static void hand_back(lg_loop *loop, lg_link *items) {
  for (lg_pool_item *item; (item = (lg_pool_item *)lg_list_pop(items));) item->done(loop, item);
}

/* Called with the lock. The last user, a thread or the loop, frees the pool. */
static void leave(lg_pool *pool) {
  bool last = --pool->users == 0;
  pthread_mutex_unlock(&pool->lock);
  if (!last) return;
  hand_back(NULL, &pool->finished);
  pthread_cond_destroy(&pool->wanted);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}

static void run_one(lg_pool *pool) {
  lg_pool_item *item = (lg_pool_item *)pool->queued.next;
  lg_list_remove(&item->link);
  pool->running++;
  pthread_mutex_unlock(&pool->lock);
  item->run(item);
  pthread_mutex_lock(&pool->lock);
  pool->running--;
  pool->unfinished--;
  lg_list_push(&pool->finished, &item->link);
  if (pool->stopped || atomic_exchange(&pool->has_finished, true)) return;
  while (write(pool->wake_fd, "", 1) < 0 && errno == EINTR) continue;
}

static void *serve(void *argument) {
  lg_pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (!pool->stopped) {
    if (lg_list_empty(&pool->queued)) {
      pthread_cond_wait(&pool->wanted, &pool->lock);
    } else {
      run_one(pool);
    }
  }
  leave(pool);
  return NULL;
}

static int add_thread(lg_pool *pool) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int error = pthread_create(&pool->threads[pool->thread_count], &attributes, serve, pool);
  pthread_attr_destroy(&attributes);
  if (error) return -error;
  pool->thread_count++;
  pool->users++;
  return 0;
}

static lg_pool *new_pool(int wake_fd, uint32_t size) {
  lg_pool *pool = calloc(1, sizeof *pool + size * sizeof(pthread_t));
  if (!pool) return NULL;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->wanted, NULL);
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
  pthread_mutex_lock(&pool->lock);
  bool all_busy = pool->unfinished >= pool->thread_count;
  int status = all_busy && pool->thread_count < pool->size ? add_thread(pool) : 0;
  if (pool->thread_count) {
    status = 0; /* fewer threads than wanted will do */
    lg_list_push(&pool->queued, &item->link);
    pool->unfinished++;
  }
  pthread_mutex_unlock(&pool->lock);
  if (!all_busy) pthread_cond_signal(&pool->wanted);
  return status;
}

bool lg_pool_has_finished(const lg_pool *pool) { return pool && atomic_load(&pool->has_finished); }

void lg_pool_deliver(lg_loop *loop, lg_pool *pool) {
  if (!lg_pool_has_finished(pool)) return;
  lg_link finished;
  lg_list_init(&finished);
  pthread_mutex_lock(&pool->lock);
  lg_list_splice(&finished, &pool->finished);
  atomic_store(&pool->has_finished, false);
  pthread_mutex_unlock(&pool->lock);
  hand_back(loop, &finished);
}

void lg_pool_stop(lg_loop *loop, lg_pool **slot, lg_pool_ending ending) {
  lg_pool *pool = *slot;
  *slot = NULL;
  /* A forked child has none of the threads, and their lists may be half changed. */
  if (!pool || lg_is_forked(loop)) return;
  lg_link dropped;
  lg_list_init(&dropped);
  pthread_mutex_lock(&pool->lock);
  pool->stopped = true;
  bool busy = pool->running;
  lg_list_splice(&dropped, &pool->queued);
  pthread_cond_broadcast(&pool->wanted);
  pthread_mutex_unlock(&pool->lock);

  bool unlocks = busy && ending == LG_POOL_WAIT_UNLOCKED;
  if (unlocks) loop->binding.before_wait(loop);
  for (uint32_t i = 0; i < pool->thread_count; i++) {
    if (busy && ending == LG_POOL_LEAVE) {
      pthread_detach(pool->threads[i]);
    } else {
      pthread_join(pool->threads[i], NULL);
    }
  }
  if (unlocks) loop->binding.after_wait(loop);
  hand_back(NULL, &dropped);
  pthread_mutex_lock(&pool->lock);
  leave(pool);
}
