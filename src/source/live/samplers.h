// SPDX-License-Identifier: GPL-2.0-or-later
// The timers that take the stack of whatever runs on a CPU.
#pragma once

#include "source/live/probe.h"

// Zero one, then set `probe`.
struct samplers {
	const struct probe *probe;
	VECTOR(struct bpf_link *) links; // by CPU; NULL for none
};

// On each CPU that is online and not isolated.
int samplers_start(struct samplers *samplers, const struct cpuset *isolated, struct error *error);

// On one CPU, in place of any that it had.
int samplers_add(struct samplers *samplers, unsigned cpu, struct error *error);

// It may be called again.
void samplers_stop(struct samplers *samplers);
