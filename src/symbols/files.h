// SPDX-License-Identifier: GPL-2.0-or-later
// Opens files that a traced process names. That process may be hostile.
#pragma once

// Opens what an O_PATH descriptor stands for, if that is a regular file and not empty; or -1.
int open_regular(int handle);

// A regular file at `path`, which no link can lead out of the folder `root`; or -1.
int open_within(int root, const char *path);

// The same for an O_PATH handle, which may be to any kind of file.
int handle_within(int root, const char *path);
