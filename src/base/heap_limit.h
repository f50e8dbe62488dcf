// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdint.h>

// From now on, this process can allocate only that much more than it has.
void limit_heap_growth(uint64_t bytes);
