// SPDX-License-Identifier: GPL-2.0-or-later
// A way to hear the scheduler. live.c runs the window around one.
#pragma once

#include "source/live/cgroups.h"
#include "source/live/live.h"

// The start of each kind's own state.
struct capture {
	const struct capture_ops *ops;
	uint64_t drain_period;
	uint64_t watermark;       // every event up to this time has been sent
	uint64_t helper_cpu_time; // of a process that works for it, when stock was last taken
};

// What outlasts the capture.
struct capture_context {
	const struct live_options *options;
	struct source *source;
	struct cgroups *cgroups; // for the capture to scan, once it would hear of new ones
	const struct cpuset *isolated;
};

struct capture_ops {
	// Sends where the threads are: just before the window opens, and again before it closes.
	int (*snapshot)(struct capture *capture, uint64_t limit, struct error *error);
	// Sends the events that are ready, but none after `limit`.
	void (*drain)(struct capture *capture, uint64_t limit);
	// The same, for a `time` that has passed, but it waits until the watermark is there.
	void (*drain_to)(struct capture *capture, uint64_t time);
	// Sends what it counts as it goes: when the window has opened, now and then, and at its
	// end.
	void (*take_stock)(struct capture *capture, bool opening);
	// Sends what only the end of a window would, of the blocks that are open at the watermark.
	void (*send_open_blocks)(struct capture *capture);
	// Whether a thread of the process has yet to make its last switch.
	bool (*has_process)(const struct capture *capture, pid_t pid);
	// Stops costing anyone time.
	void (*detach)(struct capture *capture);
	void (*close)(struct capture *capture);
};

// These set the source's knowledge, and the facts that depend on the kind. -EPERM from the first
// means that BPF is not allowed; the second needs a command or a pid.
int bpf_capture_open(struct capture **opened, const struct capture_context *context,
		     struct error *error);
int unprivileged_capture_open(struct capture **opened, const struct capture_context *context,
			      struct error *error);
