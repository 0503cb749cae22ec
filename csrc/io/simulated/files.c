/* Simulated files. What the program writes stays in memory, and the disk is only ever read. */
#include <string.h>

#include "base/array.h"
#include "io/simulated/file_table.h"
#include "io/simulated/simulation.h"

enum { FILE_MODE = LG_MODE_REGULAR | 0644, DIRECTORY_MODE = LG_MODE_DIRECTORY | 0755 };
#define RETRY_NS (5 * LG_NS_PER_MS)

typedef lg_simulated_file entry;
typedef lg_simulated_files table;

static table *table_of(lg_loop *loop) {
  if (!loop->io->files) loop->io->files = calloc(1, sizeof(table));
  return loop->io->files;
}

static bool is(const entry *file, lg_name_kind kind) { return file && file->name.kind == kind; }

static entry *find(const lg_loop *loop, const char *path) {
  return loop->io ? lg_file_table_find(loop->io->files, path) : NULL;
}

/* Checks the path and the caller, and finds the name or adds it. */
static int add(lg_loop *loop, const char *path, entry **file) {
  int status = strlen(path) < LG_MAX_PATH_BYTES ? lg_simulation_start(loop) : -ENAMETOOLONG;
  if (status) return status;
  return (*file = lg_file_table_add(table_of(loop), path)) ? 0 : -ENOMEM;
}

/* A gap before `start` is filled with zeros. */
static int write_at(entry *file, size_t start, const char *bytes, size_t size) {
  lg_written_file *contents = &file->contents;
  char *grown = lg_array_reserve((char *)contents->bytes, start + size, &file->capacity, 1);
  if (!grown) return -ENOMEM;
  if (start > contents->size) memset(grown + contents->size, 0, start - contents->size);
  if (size) memcpy(grown + start, bytes, size);
  contents->bytes = grown;
  if (start + size > contents->size) contents->size = start + size;
  return 0;
}

static int append(entry *file, const char *bytes, size_t size) {
  return write_at(file, file->contents.size, bytes, size);
}

int lg_simulate_file(lg_loop *loop, const char *path, const char *bytes, size_t size) {
  entry *file = NULL;
  int status = add(loop, path, &file);
  if (status) return status;
  file->contents.size = 0;
  status = append(file, bytes, size);
  return status ? status : lg_file_table_mark(loop->io->files, file, LG_NAME_FILE);
}

static int state_latency(lg_loop *loop, const char *name, lg_stated_latency latency) {
  if (name && strlen(name) >= LG_MAX_PATH_BYTES) return -ENAMETOOLONG;
  int status = lg_latency_is_valid(&latency.range) ? lg_simulation_start(loop) : -EINVAL;
  if (status) return status;
  table *files = table_of(loop);
  entry *file = name ? lg_file_table_add(table_of(loop), name) : NULL;
  if (!files || (name && !file)) return -ENOMEM;
  *(file ? &file->latency : &files->latency) = latency;
  *(file ? &file->has_latency : &files->has_latency) = true;
  return 0;
}

int lg_simulate_latency(lg_loop *loop, const char *name, lg_latency latency) {
  return state_latency(loop, name, (lg_stated_latency){.range = latency});
}

int lg_simulate_drawn_latency(lg_loop *loop, const char *name, lg_draw_latency draw, void *data) {
  return draw ? state_latency(loop, name, (lg_stated_latency){.draw = draw, .data = data})
              : -EINVAL;
}

const lg_stated_latency *lg_simulated_latency(lg_loop *loop, const char *name) {
  table *files = loop->io->files;
  const entry *file = lg_file_table_find(files, name);
  if (file && file->has_latency) return &file->latency;
  return files && files->has_latency ? &files->latency : NULL;
}

const lg_written_file *lg_simulated_contents(const lg_loop *loop, const char *path) {
  const entry *file = find(loop, path);
  return is(file, LG_NAME_FILE) ? &file->contents : NULL;
}

const lg_written_file *lg_written_files(const lg_loop *loop) {
  return loop->io && loop->io->files ? loop->io->files->first_written : NULL;
}

int lg_simulated_files_share(lg_loop *loop, lg_loop *other) {
  int status = lg_simulation_start(loop);
  if (status || (status = lg_simulation_start(other))) return status;
  if (!table_of(loop)) return -ENOMEM;
  loop->io->files->sharers++;
  lg_simulated_files_free(other->io->files);
  other->io->files = loop->io->files;
  return 0;
}

static void describe(const entry *file, lg_stat *stat) {
  *stat = (lg_stat){.size = file->contents.size, .links = 1, .mode = FILE_MODE};
  stat->accessed_ns = stat->modified_ns = stat->changed_ns = file->name.modified_ns;
}

static int stat_path(lg_loop *loop, const char *path, lg_stat *stat) {
  const entry *file = find(loop, path);
  if (is(file, LG_NAME_FILE)) {
    describe(file, stat);
    return 0;
  }
  if (is(file, LG_NAME_REMOVED)) return -ENOENT;
  int status = strlen(path) < LG_MAX_PATH_BYTES ? lg_path_describe(path, stat) : -ENAMETOOLONG;
  if (status != -ENOENT || !is(file, LG_NAME_FOLDER)) return status;
  *stat = (lg_stat){.links = 1, .mode = DIRECTORY_MODE};
  return 0;
}

static bool is_interrupted(lg_loop *loop) {
  if (!loop->binding.interrupted(loop)) return false;
  loop->pending_stop = LG_STOP_INTERRUPTED;
  return true;
}

/* This waits for a lease to end, as the next waits for a pipe. Virtual time stands still. */
static int open_on_disk(lg_loop *loop, const char *path) {
  int fd = 0;
  while ((fd = lg_file_open(path, LG_FILE_READ)) == -EAGAIN || fd == -EINTR) {
    loop->binding.before_wait(loop);
    lg_sleep_ns(RETRY_NS);
    loop->binding.after_wait(loop);
    if (is_interrupted(loop)) return -EINTR;
  }
  return fd;
}

static int read_disk(lg_loop *loop, int fd, lg_medium medium, char *bytes, size_t size) {
  /* A named pipe that has had no writer yet would read as ended, so it is polled first. */
  for (lg_poll_entry pipe = {.fd = fd, .wanted = LG_READABLE};;) {
    int ready = medium == LG_MEDIUM_FILE ? 1 : lg_poll_fds(loop, &pipe, 1, LG_NS_PER_SECOND);
    int count = ready > 0 ? lg_file_read(fd, bytes, size) : ready;
    if (ready && count != -EAGAIN && count != -EINTR) return count;
    if (is_interrupted(loop)) return -EINTR;
    if (ready) lg_sleep_ns(RETRY_NS);
  }
}

static int copy_from_disk(lg_loop *loop, entry *file, const char *path) {
  char bytes[LG_CHUNK_BYTES];
  int fd = open_on_disk(loop, path);
  int count = fd < 0 ? fd : 1;
  while (count > 0 && (count = read_disk(loop, fd, LG_MEDIUM_FILE, bytes, sizeof bytes)) > 0) {
    if (append(file, bytes, (size_t)count)) count = -ENOMEM;
  }
  if (fd >= 0) lg_fd_close(fd);
  return count;
}

/* Adds the file to those that lg_written_files gives, unless it is among them. */
static int list_as_written(table *files, entry *file, const char *path) {
  if (file->contents.path) return 0;
  size_t size = strlen(path) + 1;
  char *copy = malloc(size);
  if (!copy) return -ENOMEM;
  file->contents.path = memcpy(copy, path, size);
  *(files->last_written ? &files->last_written->next : &files->first_written) = &file->contents;
  file->written_before = files->last_written;
  files->last_written = &file->contents;
  return 0;
}

static void unlist(table *files, entry *file) {
  if (!file->contents.path) return;
  entry *next = (entry *)file->contents.next;
  *(file->written_before ? &file->written_before->next : &files->first_written) =
      file->contents.next;
  *(next ? &next->written_before : &files->last_written) = file->written_before;
  free((char *)file->contents.path);
  file->contents.path = NULL;
  file->contents.next = NULL;
}

const lg_simulated_name *lg_simulated_name_of(const lg_loop *loop, const char *path) {
  const entry *file = find(loop, path);
  return file ? &file->name : NULL;
}

static int change(lg_loop *loop, const char *path, lg_name_kind kind, entry **changed) {
  int status = add(loop, path, changed);
  if (status) return status;
  entry *file = *changed;
  if (!is(file, kind)) file->contents.size = 0;
  file->name.modified_ns = loop->clock.now_ns;
  status = kind == LG_NAME_FILE ? append(file, NULL, 0) : 0;
  return status ? status : lg_file_table_mark(loop->io->files, file, kind);
}

int lg_simulate_name(lg_loop *loop, const char *path, lg_name_kind kind) {
  entry *file = NULL;
  if (kind != LG_NAME_FOLDER && kind != LG_NAME_REMOVED) return -EINVAL;
  int status = change(loop, path, kind, &file);
  if (!status) unlist(loop->io->files, file);
  return status;
}

int lg_simulate_write(lg_loop *loop, const char *path, size_t start, const char *bytes, size_t size,
                      bool ends_there) {
  entry *file = NULL;
  int status = start < SIZE_MAX / 2 - size ? change(loop, path, LG_NAME_FILE, &file) : -EFBIG;
  if (status || (status = write_at(file, start, bytes, size))) return status;
  if (ends_there) file->contents.size = start + size;
  return list_as_written(loop->io->files, file, path);
}

static int begin_writing(lg_loop *loop, lg_op *op, entry **opened) {
  int status = *op->path ? stat_path(loop, op->path, op->stat) : -ENOENT;
  if (status && (status != -ENOENT || !*op->path)) return status;
  uint32_t kind = status ? 0 : op->stat->mode & LG_MODE_KIND;
  if (kind == LG_MODE_DIRECTORY) return -EISDIR;
  entry *file = *opened = lg_file_table_add(table_of(loop), op->path);
  if (!file) return -ENOMEM;
  bool appends = op->file_mode == LG_FILE_APPEND;
  if (!appends || !is(file, LG_NAME_FILE)) file->contents.size = 0;
  bool copies = appends && !is(file, LG_NAME_FILE) && kind == LG_MODE_REGULAR;
  status = copies ? copy_from_disk(loop, file, op->path) : 0;
  if (!status) status = append(file, NULL, 0);
  if (!status) status = lg_file_table_mark(loop->io->files, file, LG_NAME_FILE);
  file->name.modified_ns = loop->clock.now_ns;
  return status ? status : list_as_written(loop->io->files, file, op->path);
}

static int open_path(lg_loop *loop, lg_op *op) {
  entry *file = find(loop, op->path);
  int status = 0;
  if (op->file_mode != LG_FILE_READ) {
    status = begin_writing(loop, op, &file);
  } else if (is(file, LG_NAME_FILE)) {
    describe(file, op->stat);
  } else if (is(file, LG_NAME_REMOVED)) {
    status = -ENOENT;
  } else {
    file = NULL;
    status = lg_op_opened(op, open_on_disk(loop, op->path));
    if (status == -ENOENT && is(find(loop, op->path), LG_NAME_FOLDER)) status = -EISDIR;
  }
  lg_descriptor opened = {.file = file,
                          .disk_fd = op->fd,
                          .disk_medium = op->medium,
                          .latency = lg_simulated_latency(loop, op->path)};
  int fd = status ? status : lg_descriptor_new(loop, opened);
  if (fd < 0 && op->fd >= 0) lg_fd_close(op->fd);
  op->fd = fd < 0 ? -1 : fd;
  op->medium = LG_MEDIUM_FILE;
  return fd < 0 ? fd : 0;
}

int lg_simulated_file_attempt(lg_loop *loop, lg_op *op) {
  if (op->kind == LG_OP_OPEN) return open_path(loop, op);
  if (op->kind == LG_OP_STAT) return stat_path(loop, op->path, op->stat);
  lg_descriptor *descriptor = lg_descriptor_at(loop, op->fd);
  entry *file = descriptor->file;
  size_t size = lg_transfer_size(op->size);
  if (!file) return read_disk(loop, descriptor->disk_fd, descriptor->disk_medium, op->bytes, size);
  if (op->kind == LG_OP_WRITE) {
    file->name.modified_ns = loop->clock.now_ns;
    return append(file, op->bytes, size) ? -ENOSPC : (int)size;
  }
  if (descriptor->position >= file->contents.size) return 0;
  size_t left = file->contents.size - descriptor->position;
  if (size > left) size = left;
  memcpy(op->bytes, file->contents.bytes + descriptor->position, size);
  descriptor->position += size;
  return (int)size;
}
