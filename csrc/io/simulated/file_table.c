#include "io/simulated/file_table.h"

#include <string.h>

#include "io/simulated/simulation.h"

enum { KEY_BYTES = 2 * LG_MAX_PATH_BYTES + 1, FIRST_SLOT_COUNT = 16 };

/* Appends each part of `path` to the key that runs from `start` to `end`. Returns its new end. */
static char *add_parts(const char *start, char *end, const char *path) {
  for (size_t size = 0; *path; path += size ? size : 1) {
    for (size = 0; path[size] && !lg_is_path_separator(path[size]);) size++;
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

static bool make_key(lg_simulated_files *files, const char *path, char key[KEY_BYTES]) {
  if (strlen(path) >= LG_MAX_PATH_BYTES) return false;
  char *directory = files->directory;
  if (!*directory && lg_working_directory(directory, LG_MAX_PATH_BYTES)) *directory = '\0';
  const char *start = lg_path_has_device(path) ? "" : directory;
  char drive[3] = "";
  if (lg_is_path_separator(path[0])) { /* It starts at the top of the working drive, if any. */
    if (lg_path_has_device(start)) memcpy(drive, start, 2);
    start = drive;
  }
  *add_parts(key, add_parts(key, key, start), path) = '\0';
  lg_path_fold_case(key);
  return true;
}

/* Returns the slot that holds this key, or the empty one where it belongs. The hash is FNV-1a. */
static lg_simulated_file **slot_for(lg_simulated_file **slots, size_t count, const char *key) {
  uint32_t hash = UINT32_C(2166136261);
  for (const char *at = key; *at; at++) hash = (hash ^ (uint8_t)*at) * UINT32_C(16777619);
  size_t index = hash & (count - 1);
  while (slots[index] && strcmp(slots[index]->key, key) != 0) index = (index + 1) & (count - 1);
  return &slots[index];
}

static bool grow(lg_simulated_files *files) {
  size_t count = files->slot_count ? files->slot_count * 2 : FIRST_SLOT_COUNT;
  lg_simulated_file **slots = (lg_simulated_file **)calloc(count, sizeof *slots);
  if (!slots) return false;
  for (size_t i = 0; i < files->slot_count; i++) {
    if (files->slots[i]) *slot_for(slots, count, files->slots[i]->key) = files->slots[i];
  }
  free((void *)files->slots);
  files->slots = slots;
  files->slot_count = count;
  return true;
}

static lg_simulated_file *add_key(lg_simulated_files *files, const char *key) {
  if (files->file_count * 2 >= files->slot_count && !grow(files)) return NULL;
  lg_simulated_file **slot = slot_for(files->slots, files->slot_count, key);
  size_t key_size = strlen(key) + 1;
  if (!*slot && (*slot = calloc(1, sizeof **slot + key_size))) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.cstring.UninitializedRead): make_key wrote a string */
    memcpy((*slot)->key, key, key_size);
    files->file_count++;
  }
  return *slot;
}

lg_simulated_file *lg_file_table_find(lg_simulated_files *files, const char *path) {
  char key[KEY_BYTES];
  if (!files || !files->file_count || !*path || !make_key(files, path, key)) return NULL;
  return *slot_for(files->slots, files->slot_count, key);
}

lg_simulated_file *lg_file_table_add(lg_simulated_files *files, const char *path) {
  char key[KEY_BYTES];
  return files && make_key(files, path, key) ? add_key(files, key) : NULL;
}

int lg_file_table_mark(lg_simulated_files *files, lg_simulated_file *file, lg_name_kind kind) {
  char key[KEY_BYTES];
  memcpy(key, file->key, strlen(file->key) + 1);
  for (char *slash; (slash = strrchr(key, '/')); kind = LG_NAME_FOLDER) {
    *slash = '\0';
    lg_simulated_file *folder = add_key(files, key);
    if (!folder) return -ENOMEM;
    if (file->name.kind == LG_NAME_ON_DISK) {
      file->name.path = file->key;
      file->name.next_sibling = folder->name.first_child;
      folder->name.first_child = &file->name;
    }
    file->name.kind = kind;
    if (folder->name.kind == LG_NAME_FILE || folder->name.kind == LG_NAME_FOLDER) break;
    file = folder;
  }
  return 0;
}

void lg_simulated_files_free(lg_simulated_files *files) {
  if (!files || files->sharers--) return;
  for (size_t i = 0; i < files->slot_count; i++) {
    if (!files->slots[i]) continue;
    free((char *)files->slots[i]->contents.path);
    free((char *)files->slots[i]->contents.bytes);
    free(files->slots[i]);
  }
  free((void *)files->slots);
  free(files);
}
