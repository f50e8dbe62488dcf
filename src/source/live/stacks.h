// SPDX-License-Identifier: GPL-2.0-or-later
// Turns the records of stacks into events. Only a build with libdw has it.
#pragma once

#include "source/live/capture.h"
#include "source/live/drain.h"
#include "source/live/translate.h"

struct stacks;

// From now to stacks_close(), the caller's use of `drain` is shared with a thread of ours.
int stacks_open(struct stacks **opened, struct translator *translator, struct drain *drain,
		const struct capture_context *context, uint64_t drain_period, struct error *error);

// For each process that is followed from the start.
void stacks_preload(struct stacks *stacks, pid_t pid);

// A CPU that comes online has none of perf's events, even if it had some before.
void stacks_add_cpu(struct stacks *stacks, unsigned cpu, const struct cpuset *isolated);

// Every few seconds: forgets the threads, processes and files that are no more.
void stacks_tidy(struct stacks *stacks);

// Between a drain's collecting and its delivering.
void stacks_prepare(struct stacks *stacks);

// For RECORD_STACK_PAGE, RECORD_STACK and RECORD_STACKS_DROPPED.
void stacks_translate(struct stacks *stacks, const struct record *record);

// Sends the stacks of the threads that have been blocked since `time`, which is the watermark.
int stacks_send_blocked(struct stacks *stacks, uint64_t time, struct error *error);

// Once the watermark stands at the window's end: the same for those that have been woken since. It
// uses up the records after the window.
void stacks_send_late(struct stacks *stacks);

// Of the process that parses programs' files.
uint64_t stacks_helper_cpu_time(const struct stacks *stacks);

void stacks_detach(struct stacks *stacks);
void stacks_close(struct stacks *stacks);
