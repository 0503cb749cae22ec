/* Makes chosen calls fail. The linker's --wrap sends the core's calls through faults.c. */
#ifndef FAULTS_H
#define FAULTS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum fault_kind {
  FAULT_NONE,
  FAULT_MEMORY,
  FAULT_SYSTEM, /* a system call gives an error */
  FAULT_SHORT,  /* a transfer is short, interrupted or not ready, which nobody should notice */
} fault_kind;

/* Spoils the nth call of this kind from now on, counting from 1. */
void faults_begin(fault_kind kind, unsigned nth, bool and_all_after);
void faults_end(void);
/* Whether a call has been spoiled since faults_begin. */
bool faults_struck(void);
/* Zeroed memory for the test's own use, which never fails. */
void *sure_memory(size_t size);

#endif
