/* The names that a simulation knows: files in memory, the folders that hold them, and whatever
 * else was given a latency. The loops of one program share one table. */
#ifndef LG_FILE_TABLE_H
#define LG_FILE_TABLE_H

#include "io/simulated/simulation.h"

enum { LG_MAX_PATH_BYTES = 4096 };

typedef struct lg_simulated_file {
  lg_written_file contents; /* its path is NULL until the program writes to it */
  size_t capacity;          /* of contents.bytes */
  int64_t modified_ns;
  lg_stated_latency latency;
  bool has_latency, exists, holds_files;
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
/* Makes the file exist, along with the folders above it. */
int lg_file_table_create(lg_simulated_files *files, lg_simulated_file *file);

#endif
