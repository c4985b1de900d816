// Paths, and reading and writing whole files. A function that returns false leaves the cause in
// errno.
#pragma once

#include "base/text.h"

#include <stdbool.h>

const char *path_join(Arena *arena, const char *folder, const char *name);
// All but the last part; "." for a bare name.
const char *path_folder(Arena *arena, const char *path);
// Absolute and free of symbolic links, or NULL if nothing is there.
const char *path_resolve(Arena *arena, const char *path);
// The same for the file that writing to `path` would reach, once the folders on the way were made.
const char *path_destination(Arena *arena, const char *path);

bool file_exists(const char *path); // and is not a folder

// The bytes are followed by a NUL. Pipes are read to their end.
bool file_read(Arena *arena, const char *path, Bytes *bytes);
// Writes in place, so it suits scratch files; outputs go through base/replace.h.
bool file_write(const char *path, Bytes bytes);
// Writes everything and closes the descriptor. Safe between fork and exit.
bool descriptor_write_and_close(int descriptor, Bytes bytes);
bool descriptor_read_all(Arena *arena, int descriptor, Bytes *bytes);

// Makes the missing parents too.
bool folder_make(Arena *arena, const char *path);
// $TMPDIR, or /tmp.
const char *temporary_root(void);
// A new, private folder in the temporary root, by its absolute path; NULL on failure.
const char *folder_make_temporary(Arena *arena);
// Removes a folder that holds only files.
void folder_remove(const char *path);
