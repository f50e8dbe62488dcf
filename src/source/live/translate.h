// SPDX-License-Identifier: GPL-2.0-or-later
// Turns the kernel's records into events.
#pragma once

#include "source/live/calls.h"
#include "source/live/quotas.h"
#include "source/live/threads.h"

struct cpu_records {
	int32_t running;  // the thread that its last switch brought in
	uint64_t records; // since the window opened
};

struct translator {
	struct source *source;
	struct cgroups *cgroups;
	struct calls calls;
	struct quotas quotas;
	struct cpu_records *cpus;
	struct threads threads;
	uint64_t dropped; // by full rings

	// Private.
	struct known_handler *handlers;
	uint32_t vector_names[VECTOR_COUNT];
	uint32_t softirq_names[16];
	uint32_t nmi_name;
};

void translator_init(struct translator *translator, const struct probe *probe,
		     struct cgroups *cgroups, struct source *source);

void translator_open_window(struct translator *translator);

// A record_consumer, whose context is the translator.
void translate_record(void *context, unsigned cpu, const struct record *record);

// For the drain, with the same context.
void translator_foresee(void *context, const struct record *records, size_t count);

// What the task iterator wrote.
void translate_snapshot(struct translator *translator, const uint8_t *bytes, size_t size,
			const struct snapshot_times *times);

// Every few seconds, with the watermark: forgets the threads and groups that are no more.
void translator_tidy(struct translator *translator, uint64_t time);

void translator_release(struct translator *translator);
