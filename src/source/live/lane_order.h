// SPDX-License-Identifier: GPL-2.0-or-later
// Works out the order in which the rings' records are due.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Stands for a lane's next record.
struct lane_turn {
	uint32_t time; // since the window's start
	uint32_t lane;
};

/*
 * `turns` are listed lane by lane, each lane's in time order, and have room for as many again after
 * them. None is later than `span`. Returns them by time, and where that is equal as they were
 * listed.
 */
const struct lane_turn *lane_turns_sort(struct lane_turn *turns, size_t count, uint32_t span);
