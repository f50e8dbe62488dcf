// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: victim loop|sleeper MILLISECONDS [shootdown|perf|cpu-timer]
 *
 * The thread "victim" spins on CPU 1, or sleeps there for a millisecond at a time. From CPU 0 the
 * thread "sibling" plants the noise, and prints what the kernel counted on CPU 1 meanwhile.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "../live/program.h"
#include "base/clock.h"

#define SETTLE_NS (300 * NS_PER_MS) // for the tick to stop
#define SHOOTDOWNS 20

static const char *const vectors[] = { "LOC", "IWI", "RES", "CAL" };

struct counts {
	long vectors[ARRAY_SIZE(vectors)], switches, sleeps;
};

static atomic_bool done;
static atomic_long sleeps;

static void settle_as(const char *name, int cpu)
{
	must(prctl(PR_SET_NAME, name));
	pin(cpu);
}

// Into memory that is mapped already: a change of mappings would interrupt the victim.
static char *read_file(const char *path)
{
	static char text[1 << 18];
	int fd = open(path, O_RDONLY);
	size_t size = 0;

	if (fd < 0)
		err(1, "%s", path);
	for (ssize_t got; (got = read(fd, text + size, sizeof(text) - 1 - size)) > 0;)
		size += got;
	close(fd);
	text[size] = '\0';
	return text;
}

static char *after(const char *text, const char *word)
{
	char *found = strstr(text, word);

	if (!found)
		errx(1, "the kernel does not count %s", word);
	return found + strlen(word);
}

static struct counts count(void)
{
	struct counts counts = { .sleeps = sleeps };
	const char *text = read_file("/proc/interrupts");

	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++) {
		char *columns = after(after(text, vectors[i]), ":");

		strtol(columns, &columns, 10);
		counts.vectors[i] = strtol(columns, NULL, 10);
	}
	text = after(read_file("/sys/kernel/debug/sched/debug"), "cpu#1");
	counts.switches = strtol(after(after(text, ".nr_switches"), ":"), NULL, 10);
	return counts;
}

static void *run_victim(void *way)
{
	bool sleeper = !strcmp(way, "sleeper");

	settle_as("victim", 1);
	for (; !done; sleeps += sleeper)
		if (sleeper)
			sleep_ns(NS_PER_MS);
	return NULL;
}

static void shoot_down(uint64_t duration)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < SHOOTDOWNS; i++) {
		mprotect(page, 1, PROT_READ | PROT_WRITE);
		*page = 1;
		mprotect(page, 1, PROT_READ);
		sleep_ns(duration / SHOOTDOWNS);
	}
}

// One event that samples by frequency, wherever it is, keeps the tick on everywhere.
static void sample_by_frequency(void)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.freq = 1,
		.sample_freq = 100,
	};

	if (syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) < 0)
		err(1, "perf_event_open");
}

static void plant(const char *noise, uint64_t duration)
{
	if (!strcmp(noise, "shootdown")) {
		shoot_down(duration);
		return;
	}
	if (!strcmp(noise, "perf"))
		sample_by_frequency();
	if (!strcmp(noise, "cpu-timer"))
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = 1000 }, NULL);
	sleep_ns(duration);
}

int main(int argc, char **argv)
{
	pthread_t victim;

	if (argc < 3)
		errx(2, "usage: victim loop|sleeper MILLISECONDS [shootdown|perf|cpu-timer]");
	settle_as("sibling", 0);
	count();
	if (pthread_create(&victim, NULL, run_victim, argv[1]))
		errx(1, "cannot start a thread");
	sleep_ns(0);
	count();
	sleep_ns(SETTLE_NS);

	struct counts before = count();

	plant(argv[3] ?: "", strtoul(argv[2], NULL, 10) * NS_PER_MS);

	struct counts later = count();

	done = true;
	pthread_join(victim, NULL);
	printf("{\"sleeps\":%ld,\"switches\":%ld", later.sleeps - before.sleeps,
	       later.switches - before.switches);
	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++)
		printf(",\"%s\":%ld", vectors[i], later.vectors[i] - before.vectors[i]);
	puts("}");
	return 0;
}
