// SPDX-License-Identifier: GPL-2.0-or-later
// Loads on which the usual tools disagree. Each takes the two CPUs to use.
#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "program.h"

#define ROUND_TRIPS 3000
#define EMULATED_ROUND_TRIPS 1000
#define TICKS_WATCHED 50
#define PHASES 32
#define PACKETS_AT_ONCE 4

static int cpus[2];

static void settle(const char *name, int cpu)
{
	pin(cpu);
	must(prctl(PR_SET_NAME, name));
}

// The coarse clock moves at each tick. We may notice that late, so the commonest phase wins.
static uint64_t find_tick(uint64_t period)
{
	unsigned seen[PHASES] = { 0 }, commonest = 0;

	for (int i = 0; i < TICKS_WATCHED; i++) {
		for (uint64_t coarse = clock_ns(CLOCK_MONOTONIC_COARSE);
		     clock_ns(CLOCK_MONOTONIC_COARSE) == coarse;)
			continue;

		unsigned phase = monotonic_ns() % period * PHASES / period;

		if (++seen[phase] > seen[commonest])
			commonest = phase;
	}
	return monotonic_ns() / period * period + commonest * period / PHASES;
}

// Works for the middle half of each tick's period: 2 ms of every 4 at 250 Hz.
static void between_ticks(void)
{
	struct timespec resolution;

	must(clock_getres(CLOCK_MONOTONIC_COARSE, &resolution));

	uint64_t period = resolution.tv_nsec, tick = find_tick(period);

	settle("dodger", cpus[1]);
	for (;; tick += period) {
		struct timespec start = timespec_of(tick + period / 4);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
		while (monotonic_ns() < tick + period / 4 * 3)
			continue;
	}
}

// Sends datagrams to a socket of its own on the loopback device, which nobody reads.
static void flood(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0));

	must(bind(fd, (struct sockaddr *)&address, size));
	must(getsockname(fd, (struct sockaddr *)&address, &size));
	must(connect(fd, (struct sockaddr *)&address, size));
	for (settle("flood", cpus[0]);; sleep_ns(100 * NS_PER_US))
		for (int i = 0; i < PACKETS_AT_ONCE; i++)
			must(write(fd, "", 1));
}

static int pipes[2][2];

static void play(int side)
{
	char ball = 0;

	settle(side ? "pong" : "ping", cpus[side]);
	for (int left = getenv("IN_GUEST") ? EMULATED_ROUND_TRIPS : ROUND_TRIPS; left; left--) {
		if (!side)
			must(write(pipes[1][1], &ball, 1));
		must(read(pipes[side][0], &ball, 1));
		if (side)
			must(write(pipes[0][1], &ball, 1));
	}
}

static void *play_pong(UNUSED void *unused)
{
	play(1);
	return NULL;
}

// Two threads wake each other across the CPUs. One exits before the other.
static void ping_pong(void)
{
	pthread_t pong;

	must(pipe(pipes[0]));
	must(pipe(pipes[1]));
	if (pthread_create(&pong, NULL, play_pong, NULL))
		errx(1, "cannot start a thread");
	play(0);
	pthread_join(pong, NULL);
}

// Stopped, its counters stand still.
static void ping_pong_between_stops(void)
{
	raise(SIGSTOP);
	ping_pong();
	raise(SIGSTOP);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} patterns[] = {
		{ "between-ticks", between_ticks },
		{ "flood", flood },
		{ "ping-pong", ping_pong },
		{ "ping-pong-between-stops", ping_pong_between_stops },
	};

	for (size_t i = 0; argc == 4 && i < ARRAY_SIZE(patterns); i++) {
		if (strcmp(argv[1], patterns[i].name) == 0) {
			cpus[0] = strtol(argv[2], NULL, 10);
			cpus[1] = strtol(argv[3], NULL, 10);
			patterns[i].run();
			return 0;
		}
	}
	errx(2, "usage: patterns NAME CPU CPU");
}
