/* Files in memory, over a disk that is only read, and the latencies that go with names. */
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/real/system.h"
#include "io/simulated/simulation.h"

enum { FILE_MODE = S_IFREG | 0644, DIRECTORY_MODE = S_IFDIR | 0755, KEY_BYTES = 2 * PATH_MAX + 1 };

typedef struct lg_simulated_file {
  char *key; /* the absolute path; first, so that a pointer to one can stand for an entry */
  struct lg_simulated_file *older;
  lg_written_file contents;
  size_t capacity;
  int64_t modified_ns;
  lg_latency latency;
  bool exists, written, has_latency;
} entry;

typedef struct lg_simulated_files {
  void *tree;
  entry *newest, *last_written;
  const lg_written_file *first_written;
  lg_latency latency;
  bool has_latency;
  atomic_uint sharers;      /* besides the first: the loops of one program see the same files */
  char directory[PATH_MAX]; /* the working directory when first asked */
} table;

static int compare(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *add_parts(const char *start, char *end, const char *path) {
  for (size_t size = 0; *path; path += size ? size : 1) {
    for (size = 0; path[size] && path[size] != '/';) size++;
    if (size == 2 && path[0] == '.' && path[1] == '.') {
      while (end > start && end[-1] != '/') end--;
      if (end > start) end--;
    } else if (size > 1 || (size && path[0] != '.')) {
      *end++ = '/';
      end = (char *)memcpy(end, path, size) + size;
    }
  }
  return end;
}

/* So that "a", "./a" and its absolute path are one file. It needs no memory, because a lookup
 * that failed would pass for a file that isn't there. */
static char *key_of(table *files, const char *path, char key[KEY_BYTES]) {
  if (strlen(path) >= PATH_MAX) return NULL;
  if (*path != '/' && !*files->directory && !getcwd(files->directory, PATH_MAX)) {
    *files->directory = '\0';
  }
  *add_parts(key, add_parts(key, key, *path == '/' ? "" : files->directory), path) = '\0';
  return key;
}

static entry *find(table *files, const char *path) {
  char room[KEY_BYTES];
  char *key = files && files->tree ? key_of(files, path, room) : NULL;
  entry **found = key ? (entry **)tfind((void *)&key, &files->tree, compare) : NULL;
  return found ? *found : NULL;
}

static table *table_of(lg_loop *loop) {
  if (!loop->io->files) loop->io->files = calloc(1, sizeof(table));
  return loop->io->files;
}

static entry *find_or_add(lg_loop *loop, const char *path) {
  table *files = table_of(loop);
  entry *file = files ? calloc(1, sizeof *file) : NULL;
  if (!file) return NULL;
  char room[KEY_BYTES];
  if (key_of(files, path, room)) file->key = strdup(room);
  entry **found = file->key ? (entry **)tsearch(file, &files->tree, compare) : NULL;
  if (found && *found == file) {
    file->older = files->newest;
    return files->newest = file;
  }
  free(file->key);
  free(file);
  return found ? *found : NULL;
}

static int append(entry *file, const char *bytes, size_t size) {
  lg_written_file *contents = &file->contents;
  if (!contents->bytes || contents->size + size > file->capacity) {
    size_t capacity = contents->size * 2 + size + 1;
    char *grown = realloc((char *)contents->bytes, capacity);
    if (!grown) return -ENOMEM;
    contents->bytes = grown;
    file->capacity = capacity;
  }
  if (size) memcpy((char *)contents->bytes + contents->size, bytes, size);
  contents->size += size;
  file->exists = true;
  return 0;
}

int lg_simulate_file(lg_loop *loop, const char *path, const char *bytes, size_t size) {
  int status = strlen(path) < PATH_MAX ? lg_simulation_start(loop) : -ENAMETOOLONG;
  if (status) return status;
  entry *file = find_or_add(loop, path);
  if (!file) return -ENOMEM;
  file->contents.size = 0;
  return append(file, bytes, size);
}

int lg_simulate_latency(lg_loop *loop, const char *name, lg_latency latency) {
  if (name && strlen(name) >= PATH_MAX) return -ENAMETOOLONG;
  int status = lg_latency_is_valid(&latency) ? lg_simulation_start(loop) : -EINVAL;
  if (status) return status;
  table *files = table_of(loop);
  entry *file = name ? find_or_add(loop, name) : NULL;
  if (!files || (name && !file)) return -ENOMEM;
  *(file ? &file->latency : &files->latency) = latency;
  *(file ? &file->has_latency : &files->has_latency) = true;
  return 0;
}

const lg_latency *lg_simulated_latency(lg_loop *loop, const char *name) {
  table *files = loop->io->files;
  const entry *file = find(files, name);
  if (file && file->has_latency) return &file->latency;
  return files && files->has_latency ? &files->latency : NULL;
}

const lg_written_file *lg_simulated_contents(const lg_loop *loop, const char *path) {
  const entry *file = loop->io ? find(loop->io->files, path) : NULL;
  return file && file->exists ? &file->contents : NULL;
}

const lg_written_file *lg_written_files(const lg_loop *loop) {
  return loop->io && loop->io->files ? loop->io->files->first_written : NULL;
}

table *lg_simulated_files_share(lg_loop *loop) {
  table *files = lg_simulation_start(loop) ? NULL : table_of(loop);
  if (files) files->sharers++;
  return files;
}

int lg_simulated_files_adopt(lg_loop *loop, table **files) {
  int status = lg_simulation_start(loop);
  if (status) return status;
  lg_simulated_files_free(loop->io->files);
  loop->io->files = *files;
  *files = NULL;
  return 0;
}

void lg_simulated_files_free(table *files) {
  if (!files || files->sharers--) return;
  for (entry *file; (file = files->newest); free(file)) {
    files->newest = file->older;
    tdelete(file, &files->tree, compare);
    free(file->key);
    free((char *)file->contents.path);
    free((char *)file->contents.bytes);
  }
  free(files);
}

static bool holds_files(table *files, const char *path) {
  char room[KEY_BYTES];
  const char *key = files && *path ? key_of(files, path, room) : NULL;
  size_t size = key ? strlen(key) : 0;
  const entry *file = key ? files->newest : NULL;
  while (file && !(file->exists && !strncmp(file->key, key, size) && file->key[size] == '/')) {
    file = file->older;
  }
  return file;
}

static void describe(const entry *file, lg_stat *stat) {
  *stat = (lg_stat){.size = file->contents.size, .links = 1, .mode = FILE_MODE};
  stat->accessed_ns = stat->modified_ns = stat->changed_ns = file->modified_ns;
}

static int stat_path(lg_loop *loop, lg_op *op) {
  const entry *file = find(loop->io->files, op->path);
  if (file && file->exists) {
    describe(file, op->stat);
    return 0;
  }
  int status = lg_real_system.attempt(loop, op);
  if (status != -ENOENT || !holds_files(loop->io->files, op->path)) return status;
  *op->stat = (lg_stat){.links = 1, .mode = DIRECTORY_MODE};
  return 0;
}

/* A pipe on disk is simply waited for: virtual time stands still meanwhile. */
static int read_disk(lg_loop *loop, int fd, char *bytes, size_t size) {
  lg_op op = {.kind = LG_OP_READ, .medium = LG_MEDIUM_FILE, .fd = fd, .size = size};
  op.bytes = bytes;
  for (struct pollfd ready = {.fd = fd, .events = POLLIN};;) {
    int count = lg_poll_fds(loop, &ready, 1, LG_NS_PER_SECOND);
    if (count > 0) count = lg_real_system.attempt(loop, &op);
    if (count != -EAGAIN && (count || ready.revents)) return count;
    if (loop->binding.interrupted(loop)) {
      loop->pending_stop = LG_STOP_INTERRUPTED;
      return -EINTR;
    }
  }
}

static int copy_from_disk(lg_loop *loop, entry *file, const char *path) {
  char bytes[LG_CHUNK_BYTES];
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  int count = fd < 0 ? -errno : 1;
  while (count > 0 && (count = read_disk(loop, fd, bytes, sizeof bytes)) > 0) {
    if (append(file, bytes, (size_t)count)) count = -ENOMEM;
  }
  if (fd >= 0) close(fd);
  if (count < 0) { /* a part must not pass for the whole */
    file->contents.size = 0;
    file->exists = false;
  }
  return count;
}

static int begin_writing(lg_loop *loop, lg_op *op, entry **opened) {
  lg_op look = {.kind = LG_OP_STAT, .path = op->path, .stat = op->stat};
  int status = *op->path ? stat_path(loop, &look) : -ENOENT;
  if (!status && S_ISDIR(op->stat->mode)) return -EISDIR;
  if (status && (status != -ENOENT || !*op->path)) return status;
  entry *file = *opened = find_or_add(loop, op->path);
  if (!file) return -ENOMEM;
  if (op->open_flags & O_TRUNC) {
    file->contents.size = 0;
  } else if (!status && !file->exists && S_ISREG(op->stat->mode)) {
    if ((status = copy_from_disk(loop, file, op->path))) return status;
  }
  if (!file->written) {
    if (!(file->contents.path = strdup(op->path))) return -ENOMEM;
    table *files = loop->io->files;
    *(files->last_written ? &files->last_written->contents.next : &files->first_written) =
        &file->contents;
    files->last_written = file;
    file->written = true;
  }
  file->modified_ns = loop->clock.now_ns;
  return append(file, NULL, 0);
}

static int open_path(lg_loop *loop, lg_op *op) {
  entry *file = find(loop->io->files, op->path);
  int status = 0;
  if (op->open_flags != O_RDONLY) {
    status = begin_writing(loop, op, &file);
  } else if (file && file->exists) {
    describe(file, op->stat);
  } else {
    file = NULL;
    status = lg_real_system.attempt(loop, op);
    if (status == -ENOENT && holds_files(loop->io->files, op->path)) status = -EISDIR;
  }
  lg_descriptor opened = {
      .file = file, .disk_fd = op->fd, .latency = lg_simulated_latency(loop, op->path)};
  int fd = status ? status : lg_descriptor_new(loop, opened);
  if (fd < 0 && op->fd >= 0) close(op->fd);
  op->fd = fd < 0 ? -1 : fd;
  op->medium = LG_MEDIUM_FILE;
  return fd < 0 ? fd : 0;
}

int lg_simulated_file_attempt(lg_loop *loop, lg_op *op) {
  if (op->kind == LG_OP_OPEN) return open_path(loop, op);
  if (op->kind == LG_OP_STAT) return stat_path(loop, op);
  lg_descriptor *descriptor = lg_descriptor_at(loop, op->fd);
  entry *file = descriptor->file;
  size_t size = lg_op_size(op);
  if (!file) return read_disk(loop, descriptor->disk_fd, op->bytes, size);
  if (op->kind == LG_OP_WRITE) {
    file->modified_ns = loop->clock.now_ns;
    return append(file, op->bytes, size) ? -ENOSPC : (int)size;
  }
  if (descriptor->position >= file->contents.size) return 0;
  size_t left = file->contents.size - descriptor->position;
  if (size > left) size = left;
  memcpy(op->bytes, file->contents.bytes + descriptor->position, size);
  descriptor->position += size;
  return (int)size;
}
