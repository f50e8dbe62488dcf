// SPDX-License-Identifier: GPL-2.0-or-later
// What the running kernel offers to BPF, found by asking it and never from its version.
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/vector.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct btf;
struct btf_type;

enum preempt_count_place {
	PREEMPT_COUNT_UNREACHABLE, // or in the task, where no symbol is needed
	PREEMPT_COUNT_PER_CPU,
	PREEMPT_COUNT_IN_PCPU_HOT,
};

struct features {
	struct btf *btf;
	VECTOR(const struct btf_type *) tracepoints;
	bool switch_has_state;
	bool has_task_registers;
	bool has_run_delay;
	bool has_quotas;
	bool can_hook_throttling;
	bool throttles_threads; // one by one, rather than their queue
	enum preempt_count_place preempt_count;
	int preempt_count_id; // of the variable that holds it, in the BTF
	unsigned hardirq_mask;

	// Freeing a program sends IPIs a while later, so those that we tried are kept.
	VECTOR(int) programs;
};

// Fails with advice if we lack the privilege, or the kernel lacks BTF.
int features_probe(struct features *features, struct error *error);

bool features_have_tracepoint(const struct features *features, const char *name);
bool features_have_function(const struct features *features, const char *name);

// The advice for a load or attach that failed with -code.
int features_explain(struct error *error, int code, const char *what);

void features_release(struct features *features);
