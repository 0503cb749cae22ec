/* Circular doubly linked lists. A list is its own sentinel; a link in no list has next == NULL. */
#ifndef LG_LIST_H
#define LG_LIST_H

#include <stdlib.h>

#include "base/invariant.h"
#include "loopglass.h"

static inline void lg_list_init(lg_link *list) { list->next = list->previous = list; }

static inline bool lg_list_empty(const lg_link *list) { return list->next == list; }

static inline void lg_list_push(lg_link *list, lg_link *link) {
  link->next = list;
  link->previous = list->previous;
  list->previous->next = link;
  list->previous = link;
}

static inline void lg_list_remove(lg_link *link) {
  LG_ASSERT(link->next && link->next->previous == link && link->previous->next == link);
  link->previous->next = link->next;
  link->next->previous = link->previous;
  link->next = NULL;
}

/* Undoes lg_list_remove, if the list has not changed since. */
static inline void lg_list_restore(lg_link *link) { lg_list_push(link->previous->next, link); }

/* From its list to the end of another. */
static inline void lg_list_move(lg_link *list, lg_link *link) {
  lg_list_remove(link);
  lg_list_push(list, link);
}

/* Takes the first link; NULL if there is none. */
static inline lg_link *lg_list_pop(lg_link *list) {
  lg_link *link = list->next;
  if (link == list) return NULL;
  list->next = link->next;
  link->next->previous = list;
  link->next = NULL;
  return link;
}

/* For a list of blocks from malloc, each of which begins with its link. */
static inline void lg_list_free(lg_link *list) {
  for (lg_link *link; (link = lg_list_pop(list));) free(link);
}

/* Moves all of `from` to the end of `to`. */
static inline void lg_list_splice(lg_link *to, lg_link *from) {
  if (lg_list_empty(from)) return;
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): lists are rings, so next is never NULL */
  from->next->previous = to->previous;
  to->previous->next = from->next;
  from->previous->next = to;
  to->previous = from->previous;
  lg_list_init(from);
}

#define LG_LIST_EACH(link, list) \
  for (lg_link * (link) = (list)->next; (link) != (list); (link) = (link)->next)

#endif
