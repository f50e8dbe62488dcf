// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How long a thread waits while a CPU that it may use stands idle. Each affinity has a stopwatch
 * that runs while any of its CPUs is idle, and each CPU has its own. The difference between the two
 * grows just while that CPU is busy and another is not, so a wait reads it at both its ends.
 */
#include <stdlib.h>

#include "base/cleanup.h"
#include "ledger/booking.h"

// A clock that runs only inside the window.
static uint64_t elapsed(const struct ledger *ledger)
{
	return ledger->phase < PHASE_INSIDE ? 0
					    : MIN(ledger->now, ledger->limit) - ledger->books.start;
}

static uint64_t watch_read(const struct idle_watch *watch, uint64_t now)
{
	return watch->total + (watch->idle_cpus ? now - watch->since : 0);
}

static void watch_change(struct idle_watch *watch, uint64_t now, bool idle)
{
	watch->total = watch_read(watch, now);
	watch->since = now;
	watch->idle_cpus += idle ? 1 : -1;
}

void idle_change(struct ledger *ledger, struct cpu *cpu, bool idle)
{
	uint64_t now = elapsed(ledger);

	watch_change(&cpu->idle, now, idle);
	vector_each (group, &cpu->idle_groups)
		watch_change(&ledger->idle_groups.items[*group].watch, now, idle);
}

uint64_t idle_elsewhere_total(const struct ledger *ledger, const struct account *account)
{
	const struct idle_group *group = &ledger->idle_groups.items[account->idle_group];
	uint64_t now = elapsed(ledger);

	if (!cpuset_has(group->cpus, account->cpu))
		return 0;
	// A CPU's watch is older than its groups', so only the offset keeps this above 0.
	return TIME_LIMIT + watch_read(&group->watch, now) -
	       watch_read(&ledger->cpus[account->cpu].idle, now);
}

// 0 for an affinity that leaves no choice.
static uint32_t add_group(struct ledger *ledger, const char *list)
{
	struct cpuset cpus;

	if (!list || cpuset_parse(&cpus, list) || cpuset_count(&cpus) < 2)
		return 0;

	uint32_t index = ledger->free_idle_groups.count
				 ? ledger->free_idle_groups.items[--ledger->free_idle_groups.count]
				 : ledger->idle_groups.count;

	vector_grow(&ledger->idle_groups, index + 1);

	struct idle_group *group = &ledger->idle_groups.items[index];

	group->cpus = xcalloc(1, sizeof(cpus));
	*group->cpus = cpus;
	for (unsigned id = cpuset_next(&cpus, 0); id < CPU_LIMIT; id = cpuset_next(&cpus, id + 1)) {
		*vector_add(&ledger->cpus[id].idle_groups) = index;
		if (ledger->cpus[id].row == ROW_IDLE)
			watch_change(&group->watch, elapsed(ledger), true);
	}
	return index;
}

void idle_set_affinity(struct ledger *ledger, uint32_t row)
{
	uint32_t affinity = thread_of(ledger, row)->affinity;
	struct account *account = account_of(ledger, row);

	if (!ledger->options.wait_detail)
		return;
	vector_grow(&ledger->idle_group_of_string, affinity + 1);

	uint32_t *known = &ledger->idle_group_of_string.items[affinity];

	if (!*known)
		*known = 1 +
			 add_group(ledger, intern_text(&ledger->books.source->strings, affinity));
	if (account->idle_group == *known - 1)
		return;
	// We learn of a change only some time after it, so the wait so far goes uncounted.
	account->idle_group = *known - 1;
	idle_rebase(ledger, account);
}

// While we did not know what the CPU ran, it may have been idle itself.
void idle_forget_waits(struct ledger *ledger, const struct cpu *cpu)
{
	if (ledger->idle_groups.count == 1)
		return;
	for (uint32_t row = cpu->first_waiter; row; row = account_of(ledger, row)->next_waiter)
		idle_rebase(ledger, account_of(ledger, row));
}

static void remove_group(struct ledger *ledger, uint32_t index)
{
	struct idle_group *group = &ledger->idle_groups.items[index];
	AUTO_FREE struct cpuset *cpus = group->cpus;

	for (unsigned id = cpuset_next(cpus, 0); id < CPU_LIMIT; id = cpuset_next(cpus, id + 1)) {
		struct cpu *cpu = &ledger->cpus[id];

		vector_each (member, &cpu->idle_groups)
			if (*member == index)
				*member = cpu->idle_groups.items[--cpu->idle_groups.count];
		if (!cpu->idle_groups.count) {
			free(cpu->idle_groups.items);
			memset(&cpu->idle_groups, 0, sizeof(cpu->idle_groups));
		}
	}
	*group = (struct idle_group){ 0 };
	*vector_add(&ledger->free_idle_groups) = index;
}

// A thread that is in a group keeps its string in use.
void idle_forget_groups(struct ledger *ledger)
{
	for (uint32_t id = 0; id < ledger->idle_group_of_string.count; id++) {
		uint32_t *known = &ledger->idle_group_of_string.items[id];

		if (!*known || ledger->round_of_string.items[id] >= ledger->round)
			continue;
		if (*known > 1)
			remove_group(ledger, *known - 1);
		*known = 0;
	}
}

void idle_release(struct ledger *ledger)
{
	struct cpuset used = { 0 };

	free(ledger->free_idle_groups.items);
	vector_each (group, &ledger->idle_groups) {
		for (size_t i = 0; group->cpus && i < ARRAY_SIZE(used.words); i++)
			used.words[i] |= group->cpus->words[i];
		free(group->cpus);
	}
	for (unsigned id = cpuset_next(&used, 0); id < CPU_LIMIT; id = cpuset_next(&used, id + 1))
		free(ledger->cpus[id].idle_groups.items);
	free(ledger->idle_groups.items);
	free(ledger->idle_group_of_string.items);
}
