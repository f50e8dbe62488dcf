// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdint.h>
#include <sys/types.h>

// Leaves a new child with nothing but its socket, which becomes descriptor 0, and room for that
// many bytes more. It ends with its parent, and on SIGPROF.
void confine(pid_t parent, int socket, uint64_t memory);
