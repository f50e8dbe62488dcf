// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stddef.h>
#include <stdint.h>

// Moves the item at order[i] to place i, without a second array. It uses `order` up.
void permute(void *items, size_t count, size_t size, uint32_t *order);
