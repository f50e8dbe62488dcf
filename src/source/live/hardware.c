// SPDX-License-Identifier: GPL-2.0-or-later
// A counter that stops while its CPU is halted, over one that does not, is the share it was busy.
#include "source/live/hardware.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "base/cleanup.h"
#include "base/text_file.h"
#include "source/live/linger.h"
#include "source/live/perf_ring.h"

#define MSR_PMU "/sys/bus/event_source/devices/msr/"

enum {
	BUSY,
	TOTAL
};

struct unhalted {
	unsigned cpu;
	bool isolated;
	int fds[2];
	uint64_t counts[2];
	bool broken, has_share;
	double share;   // since `since`
	uint64_t since; // 0 until the window opens
};

struct perf_counter {
	uint32_t type;
	uint64_t config;
};

static bool find_msr_event(const char *name, struct perf_counter *counter)
{
	AUTO_FREE char *path = xasprintf(MSR_PMU "events/%s", name);
	AUTO_FREE char *event = read_text_file(path), *type = read_text_file(MSR_PMU "type");

	if (!event || !type || strncmp(event, "event=", 6) != 0)
		return false;
	*counter = (struct perf_counter){ strtoul(type, NULL, 10), strtoull(event + 6, NULL, 0) };
	return true;
}

// Pinned, because taking turns with other counters would need a timer on that CPU.
static int open_counter(struct perf_counter counter, unsigned cpu)
{
	struct perf_event_attr attributes = { .type = counter.type,
					      .config = counter.config,
					      .pinned = 1 };

	return perf_open(attributes, -1, cpu);
}

static int open_cpus(struct hardware *hardware, const struct perf_counter counters[2],
		     const struct cpuset *isolated)
{
	struct cpuset online;
	struct error ignored;
	int status = read_cpu_list("/sys/devices/system/cpu/online", &online, &ignored);

	for (unsigned id = 0; !status && (id = cpuset_next(&online, id)) < CPU_LIMIT; id++) {
		struct unhalted *cpu = vector_add(&hardware->cpus);
		int busy = open_counter(counters[BUSY], id);

		*cpu = (struct unhalted){
			.cpu = id,
			.isolated = cpuset_has(isolated, id),
			.fds = { busy, busy < 0 ? busy : open_counter(counters[TOTAL], id) },
		};
		status = MIN(MIN(cpu->fds[BUSY], cpu->fds[TOTAL]), 0);
	}
	if (status)
		hardware_close(hardware);
	return status;
}

void hardware_open(struct hardware *hardware, const struct cpuset *isolated, struct source *source)
{
	struct perf_counter counters[2] = { { PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES } };
	// For testing where there is no better counter than the TSC itself.
	const char *name = secure_getenv("ALLTIME_UNHALTED_EVENT") ?: "mperf";

	if (!find_msr_event("tsc", &counters[TOTAL])) {
		source_set_text(source, FACT_HARDWARE_COUNTER, "none: this machine has no msr PMU");
		return;
	}
	if (!find_msr_event(name, &counters[BUSY]))
		name = "ref-cycles";

	int status = open_cpus(hardware, counters, isolated);

	if (!status)
		source_set_text(source, FACT_HARDWARE_COUNTER, "%s over tsc", name);
	else if (status == -ENOENT || status == -EOPNOTSUPP)
		source_set_text(source, FACT_HARDWARE_COUNTER,
				"none: this machine has neither mperf nor ref-cycles");
	else
		source_set_text(source, FACT_HARDWARE_COUNTER, "none: cannot open %s: %s", name,
				strerror(-status));
}

// A pinned counter that has lost its place, or whose CPU went offline, stands still for good.
static void read_cpu(struct unhalted *cpu, bool is_first)
{
	uint64_t counts[2];

	cpu->broken |= read(cpu->fds[BUSY], &counts[BUSY], sizeof(*counts)) != sizeof(*counts) ||
		       read(cpu->fds[TOTAL], &counts[TOTAL], sizeof(*counts)) != sizeof(*counts) ||
		       counts[TOTAL] == cpu->counts[TOTAL];
	if (cpu->broken)
		return;
	cpu->has_share = !is_first;
	cpu->share = (double)(counts[BUSY] - cpu->counts[BUSY]) /
		     (double)(counts[TOTAL] - cpu->counts[TOTAL]);
	memcpy(cpu->counts, counts, sizeof(counts));
}

void hardware_read(struct hardware *hardware, enum sample_point point)
{
	vector_each (cpu, &hardware->cpus)
		if (point == SAMPLE_BEFORE_WINDOW ||
		    cpu->isolated == (point == SAMPLE_AFTER_WINDOW))
			read_cpu(cpu, point == SAMPLE_BEFORE_WINDOW);
}

void hardware_open_window(struct hardware *hardware, uint64_t time)
{
	vector_each (cpu, &hardware->cpus)
		cpu->since = time;
}

void hardware_send(struct hardware *hardware, struct source *source, uint64_t time)
{
	vector_each (cpu, &hardware->cpus) {
		if (!cpu->has_share)
			continue;
		source_add_counter(source, time, COUNTER_UNHALTED, cpu->cpu, TID_UNKNOWN,
				   (uint64_t)(MIN(cpu->share, 1) * (double)(time - cpu->since)));
		cpu->has_share = false;
		cpu->since = time;
	}
}

void hardware_close(struct hardware *hardware)
{
	VECTOR(int) fds = { 0 };

	vector_each (cpu, &hardware->cpus)
		for (size_t i = 0; i < ARRAY_SIZE(cpu->fds) && cpu->fds[i] >= 0; i++)
			*vector_add(&fds) = cpu->fds[i];

	int release = fds.count ? linger_start(fds.items, fds.count) : -1;

	vector_each (fd, &fds)
		close(*fd);
	close_cleanup(&release);
	free(fds.items);
	free(hardware->cpus.items);
	*hardware = (struct hardware){ 0 };
}
