// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/samplers.h"

#include <errno.h>

#include "base/cleanup.h"
#include "source/live/linger.h"
#include "source/live/perf_ring.h"

#include "capture.skel.h"

// Odd, so as not to fall in step with the program's timers.
#define SAMPLE_PERIOD_PER_CPU 499999
#define SAMPLE_PERIOD_MIN 1009001
#define SAMPLE_PERIOD_MAX 50000017

// At a fixed period: one event with a frequency would keep the tick running on every CPU.
int samplers_add(struct samplers *samplers, unsigned cpu, struct error *error)
{
	const struct probe *probe = samplers->probe;
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period =
			MIN(MAX(probe->rings.count * SAMPLE_PERIOD_PER_CPU, SAMPLE_PERIOD_MIN),
			    SAMPLE_PERIOD_MAX),
	};

	probe->skeleton->bss->sample_period = attributes.sample_period;

	AUTO_CLOSE int fd = perf_open(attributes, -1, cpu);

	if (fd == -ENODEV) // offline
		return 0;

	struct bpf_link *link =
		fd < 0 ? NULL
		       : bpf_program__attach_perf_event(probe->skeleton->progs.on_sample, fd);

	if (!link)
		return fail_errno(error, "--stacks: cannot sample CPU %u", cpu);
	take_fd(&fd);
	vector_grow(&samplers->links, cpu + 1);
	bpf_link__destroy(samplers->links.items[cpu]);
	samplers->links.items[cpu] = link;
	return 0;
}

int samplers_start(struct samplers *samplers, const struct cpuset *isolated, struct error *error)
{
	int status = 0;

	for (unsigned cpu = 0; !status && cpu < samplers->probe->rings.count; cpu++)
		if (!cpuset_has(isolated, cpu))
			status = samplers_add(samplers, cpu, error);
	return status;
}

void samplers_stop(struct samplers *samplers)
{
	linger_destroy_links(samplers->links.items, samplers->links.count);
	free(samplers->links.items);
	*samplers = (struct samplers){ .probe = samplers->probe };
}
