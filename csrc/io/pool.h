/* Threads for what would block the loop. They start when there is work for them. */
#ifndef LG_POOL_H
#define LG_POOL_H

#include "loopglass.h"

typedef struct lg_pool lg_pool;

typedef struct lg_pool_item {
  lg_link link;
  void (*run)(struct lg_pool_item *item);
  /* Is called on the loop's thread after `run`. If the pool is stopped first, it is called on any
   * thread with a NULL loop, whether or not the item has run. */
  void (*done)(lg_loop *loop, struct lg_pool_item *item);
} lg_pool_item;

/* What lg_pool_stop does about items that are running. */
typedef enum lg_pool_ending {
  LG_POOL_WAIT,
  LG_POOL_WAIT_UNLOCKED, /* waits without the binding's lock, which they may need */
  LG_POOL_LEAVE,         /* lets their threads end by themselves */
} lg_pool_ending;

/* Makes *pool if it is NULL. */
int lg_pool_submit(lg_loop *loop, lg_pool **pool, uint32_t size, lg_pool_item *item);
/* Inside `run`: if the next item suits, ends the running one and returns that, for the caller to
 * carry out in its place. NULL otherwise, and on a thread that is no pool's. */
lg_pool_item *lg_pool_continue(bool (*suits)(const lg_pool_item *running,
                                             const lg_pool_item *next));
bool lg_pool_has_finished(const lg_pool *pool);
/* Empties a list of items, and calls `done` for each. */
void lg_pool_hand_back(lg_loop *loop, lg_link *items);
/* Calls `done` for what has run. The pool wakes the loop through the mailbox's pipe. */
void lg_pool_deliver(lg_loop *loop, lg_pool *pool);
void lg_pool_stop(lg_loop *loop, lg_pool **pool, lg_pool_ending ending);

#endif
