/* The names that a simulation knows: files in memory, the folders that hold them, and whatever
 * else was given a latency. The loops of one program share one table. */
#ifndef LG_FILE_TABLE_H
#define LG_FILE_TABLE_H

#include "io/simulated/simulation.h"

enum { LG_MAX_PATH_BYTES = 4096 };

typedef struct lg_simulated_file {
  lg_written_file contents; /* its path is NULL until the program writes to it */
  size_t capacity;          /* of contents.bytes */
  lg_written_file *written_before;
  lg_simulated_name name;
  lg_stated_latency latency;
  bool has_latency;
  char key[]; /* the absolute path, so that "a" and "./a" are one file */
} lg_simulated_file;

typedef struct lg_simulated_files {
  lg_simulated_file **slots; /* a hash table, which is never more than half full */
  size_t slot_count, file_count;
  const lg_written_file *first_written;
  lg_written_file *last_written;
  lg_stated_latency latency; /* for the names that have none of their own */
  bool has_latency;
  size_t sharers;                    /* how many loops use it besides the first */
  char directory[LG_MAX_PATH_BYTES]; /* the working directory when it was first needed */
} lg_simulated_files;

/* This needs no memory, because a lookup that failed would pass for a file that isn't there. */
lg_simulated_file *lg_file_table_find(lg_simulated_files *files, const char *path);
/* Finds the name or adds it. NULL means out of memory. */
lg_simulated_file *lg_file_table_add(lg_simulated_files *files, const char *path);
/* Says what the name is from now on, and makes the folders above it exist. */
int lg_file_table_mark(lg_simulated_files *files, lg_simulated_file *file, lg_name_kind kind);

#endif
