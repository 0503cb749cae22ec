/* What the real back ends share: carrying out an operation with a plain system call. */
#ifndef LG_REAL_SYSTEM_H
#define LG_REAL_SYSTEM_H

#include "io/state.h"

extern const lg_system lg_real_system;

static inline bool lg_op_writes(const lg_op *op) {
  return op->kind == LG_OP_WRITE || op->kind == LG_OP_CONNECT;
}

/* Carries out a file operation, and the rest of its series, on a thread. */
int lg_op_submit_to_pool(lg_loop *loop, lg_op *op);

#endif
