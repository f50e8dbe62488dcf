// SPDX-License-Identifier: GPL-2.0-or-later
// A child process that answers requests. It has no privileges, can open nothing, and has limits on
// its time and memory. One that fails or grows too large is replaced.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SANDBOX_MESSAGE_LIMIT 8192

// Runs in the child, and returns the size of its reply. `fd` is borrowed, or -1.
typedef size_t sandbox_server(const void *request, int fd, void *reply);

// Zero all but the first two.
struct sandbox {
	sandbox_server *serve;
	// Both stay on one CPU during a call, as waking an idle one takes longer than most
	// requests. Not for a caller that must get away from a real-time thread.
	bool shares_cpu;
	pid_t child;
	int socket;
	unsigned ended;    // how many children have; each took what it knew with it
	uint64_t cpu_time; // of them all
	uint64_t child_cpu_time;
};

struct sandbox_call {
	const void *request;
	size_t request_size;
	int fd;            // the child gets a copy; or -1
	void *reply;       // what the child leaves out is zeroed, and the rest is not to be trusted
	size_t reply_size; // at most
	int64_t *credit;   // the CPU time that it may take; what it took is taken off
};

// A call does this if need be. The earlier, the less of our memory the child has a copy of.
int sandbox_start(struct sandbox *sandbox);

// -ECHILD if there was no child to ask, and -EPROTO if this request was the end of it.
int sandbox_call(struct sandbox *sandbox, const struct sandbox_call *call);

void sandbox_stop(struct sandbox *sandbox);
