// SPDX-License-Identifier: GPL-2.0-or-later
// Programs with a known shape for the live tests. Some print, one JSON object a line, what the
// kernel itself counted for their children.
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "program.h"

#define NAPS 20
#define ROUND_TRIPS 3000
#define STORM_SIZE 200
#define PAUSE_MS 100
#define PID_SLOTS 65536

struct job {
	const char *name;
	void (*run)(void);
};

static int first_cpu, last_cpu;
static int there[2], back[2];
static long *switches_before_exit; // shared, by pid; 0 for a child that was killed

static void spin_ms(clockid_t clock, unsigned ms)
{
	uint64_t end = clock_ns(clock) + ms * NS_PER_MS;

	while (clock_ns(clock) < end)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

static void sleep_ms(unsigned ms)
{
	usleep(ms * 1000);
}

static void put(const int *ends)
{
	must(write(ends[1], "", 1));
}

static void get(const int *ends)
{
	must(read(ends[0], &(char){ 0 }, 1));
}

static void *run_job(void *context)
{
	const struct job *job = context;

	must(prctl(PR_SET_NAME, job->name));
	job->run();
	return NULL;
}

static pid_t start_process(const struct job *job)
{
	pid_t child = must(fork());
	struct rusage usage;

	if (child)
		return child;
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	run_job((void *)job);
	must(getrusage(RUSAGE_SELF, &usage));
	switches_before_exit[getpid() % PID_SLOTS] = usage.ru_nvcsw + usage.ru_nivcsw;
	_exit(0);
}

static pthread_t start_thread(const struct job *job)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_job, (void *)job))
		errx(1, "cannot start a thread");
	return thread;
}

// A job that outlasts the scope which starts it.
#define JOB(name, run)                                        \
	({                                                    \
		static const struct job job_ = { name, run }; \
		&job_;                                        \
	})

static const char *proc_file(pid_t pid, const char *name)
{
	static char text[256];

	snprintf(text, sizeof(text), "/proc/%d/%s", pid, name);
	AUTO_CLOSE int fd = must(open(text, O_RDONLY));

	text[must(read(fd, text, sizeof(text) - 1))] = '\0';
	return text;
}

// Prints the kernel's counters for the whole life of a child, and reaps it.
static void report(pid_t child)
{
	struct rusage usage;
	siginfo_t info;
	char *rest;

	must(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	// A zombie has one more switch to make, and the kernel calls it running until then.
	while (!geteuid() && strcmp(proc_file(child, "syscall"), "running\n") == 0)
		sleep_ms(1);
	if (geteuid()) // only root may read that file
		sleep_ms(1);

	unsigned long long cpu_clock = strtoull(proc_file(child, "schedstat"), &rest, 10);
	unsigned long long run_delay = strtoull(rest, NULL, 10);

	must(wait4(child, NULL, 0, &usage));
	printf("{\"tid\": %d, \"cpu_clock_ns\": %llu, \"run_delay_ns\": %llu, "
	       "\"voluntary\": %ld, \"involuntary\": %ld, \"before_exit\": %ld}\n",
	       child, cpu_clock, run_delay, usage.ru_nvcsw, usage.ru_nivcsw,
	       switches_before_exit[child % PID_SLOTS]);
}

static void run_pair(const struct job *one, const struct job *other)
{
	pid_t first = start_process(one), second = start_process(other);

	report(first);
	report(second);
}

static void nothing(void)
{
}

static void spin_second(void)
{
	spin_ms(CLOCK_MONOTONIC, 1000);
}

// Ends by itself, should a test fail to end it.
static void spin_long(void)
{
	spin_ms(CLOCK_MONOTONIC, 120000);
}

static void sleep_long(void)
{
	sleep(120);
}

static void compute(void)
{
	spin_ms(CLOCK_THREAD_CPUTIME_ID, 400);
}

static void compute_in_bursts(void)
{
	for (int i = 0; i < 10; i++) {
		spin_ms(CLOCK_THREAD_CPUTIME_ID, 40);
		sleep_ms(5);
	}
}

static void nap(void)
{
	for (int i = 0; i < NAPS; i++)
		sleep_ms(2);
}

static void ping(void)
{
	for (int i = 0; i < ROUND_TRIPS; i++) {
		put(there);
		get(back);
	}
}

static void pong(void)
{
	for (int i = 0; i < ROUND_TRIPS; i++) {
		get(there);
		put(back);
	}
}

static void yield(void)
{
	for (int i = 0; i < 100; i++)
		sched_yield();
}

static void ignore_signal(int number UNUSED)
{
}

// Some of these signals arrive between setting the sleeping state and leaving the CPU.
static void sleep_under_fire(void)
{
	signal(SIGALRM, ignore_signal);
	ualarm(300, 300);
	for (int i = 0; i < 1000; i++)
		usleep(250);
}

static void contend(void)
{
	pin(last_cpu);
	run_pair(JOB("loop", spin_second), JOB("loop", spin_second));
}

static void work(void)
{
	run_pair(JOB("steady", compute), JOB("bursts", compute_in_bursts));
}

static void pingpong(void)
{
	run_pair(JOB("ping", ping), JOB("pong", pong));
}

static void switch_every_way(void)
{
	pingpong();
	run_pair(JOB("napper", nap), JOB("signalled", sleep_under_fire));
	pin(last_cpu);
	pingpong();
	run_pair(JOB("yielder", yield), JOB("yielder", yield));
}

static void fork_storm(void)
{
	for (int i = 0; i < STORM_SIZE; i++)
		start_process(JOB("brief", nothing));
	while (wait(NULL) > 0)
		continue;
}

static void thread_storm(void)
{
	for (int i = 0; i < STORM_SIZE; i += 2) {
		pthread_t first = start_thread(JOB("brief", nothing));

		pthread_join(start_thread(JOB("brief", nothing)), NULL);
		pthread_join(first, NULL);
	}
}

static void become_sleep(void)
{
	must(execlp("sleep", "sleep", "0.1", NULL));
}

// The sibling starts it, so that it has its own name by the time of the exec.
static void start_heir(void)
{
	start_thread(JOB("heir", become_sleep));
	sleep_long();
}

static void exec_from_thread(void)
{
	start_thread(JOB("sibling", start_heir));
	sleep_long();
}

static void stop_self(void)
{
	raise(SIGSTOP);
}

static void stop_child(void)
{
	pid_t child = start_process(JOB("stopped", stop_self));

	must(waitpid(child, NULL, WUNTRACED));
	sleep_ms(PAUSE_MS);
	must(kill(child, SIGCONT));
	report(child);
}

static int pause_clone(void *context UNUSED)
{
	sleep_ms(PAUSE_MS);
	return 0;
}

// The parent of a vfork waits in D, and not for I/O.
static void wait_uninterruptibly(void)
{
	static _Alignas(16) char stack[1 << 16];

	must(clone(pause_clone, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL));
	must(wait(NULL));
}

static void ring(void)
{
	pin(first_cpu);
	for (int i = 0; i < NAPS; i++) {
		sleep_ms(2);
		put(there);
		get(back);
	}
}

static void answer(void)
{
	for (int i = 0; i < NAPS; i++) {
		get(there);
		put(back);
	}
}

// The napper's timers, and so its wake-ups, land on top of the bystander.
static void wake(void)
{
	pin(last_cpu);

	pid_t bystander = start_process(JOB("bystander", spin_long));

	run_pair(JOB("ringer", ring), JOB("answerer", answer));
	report(start_process(JOB("napper", nap)));
	must(kill(bystander, SIGKILL));
	report(bystander);
}

static void change_identity(void)
{
	nap();
	must(prctl(PR_SET_NAME, "after"));
	must(setpriority(PRIO_PROCESS, 0, 19));
	must(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }));
	pin(last_cpu);
}

static void change(void)
{
	run_pair(JOB("before", change_identity), JOB("unchanged", nap));
}

static void announce(const char *word)
{
	dprintf(STDOUT_FILENO, "%s\n", word);
}

static void serve(void)
{
	announce("ready");
	must(read(STDIN_FILENO, &(char){ 0 }, 1));
	nap();
	must(waitpid(start_process(JOB("new-child", nap)), NULL, 0));
	announce("done");
	sleep_long();
}

// Sleeps with threads and a child, but for one piece of work when a byte comes on stdin.
static void reside(void)
{
	start_process(JOB("old-child", sleep_long));
	start_thread(JOB("sleeper", sleep_long));
	start_thread(JOB("worker", serve));
	sleep_long();
}

static void hog(void)
{
	pin(last_cpu);
	announce("ready");
	spin_long();
}

static const struct job workloads[] = {
	{ "change", change },
	{ "contend", contend },
	{ "exec", exec_from_thread },
	{ "forks", fork_storm },
	{ "hog", hog },
	{ "pingpong", pingpong },
	{ "reside", reside },
	{ "stop", stop_child },
	{ "switch", switch_every_way },
	{ "threads", thread_storm },
	{ "vfork", wait_uninterruptibly },
	{ "wake", wake },
	{ "work", work },
};

static void find_cpus(void)
{
	cpu_set_t allowed;

	must(sched_getaffinity(0, sizeof(allowed), &allowed));
	for (first_cpu = 0; !CPU_ISSET(first_cpu, &allowed); first_cpu++)
		continue;
	for (last_cpu = CPU_SETSIZE - 1; !CPU_ISSET(last_cpu, &allowed); last_cpu--)
		continue;
}

int main(int argc, char **argv)
{
	switches_before_exit = mmap(NULL, PID_SLOTS * sizeof(long), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (switches_before_exit == MAP_FAILED)
		err(1, "mmap");
	find_cpus();
	must(pipe(there));
	must(pipe(back));
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(workloads); i++) {
		if (strcmp(argv[1], workloads[i].name) == 0) {
			run_job((void *)&workloads[i]);
			return 0;
		}
	}
	errx(2, "usage: workload NAME");
}
