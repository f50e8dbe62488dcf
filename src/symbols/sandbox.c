// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/sandbox.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/macros.h"
#include "symbols/confine.h"

// A child is replaced once it has used half of this, so no request fails for what others took.
#define MEMORY_LIMIT (UINT64_C(4) << 30)
// For a file system that does not answer. Each is waited for by itself, so that a stop of both
// processes counts as only one.
#define PATIENCE_SECONDS 10

struct message {
	uint64_t cpu_time; // that the request may take, or that the child has used in all
	uint64_t memory;   // the most that the child has used
	char body[SANDBOX_MESSAGE_LIMIT];
};

#define HEAD_SIZE offsetof(struct message, body)

union descriptor_room {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static uint64_t cpu_time_of(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

static bool receive_request(struct message *request, int *fd)
{
	union descriptor_room room;
	struct iovec part = { request, sizeof(*request) };
	struct msghdr envelope = { .msg_iov = &part,
				   .msg_iovlen = 1,
				   .msg_control = &room,
				   .msg_controllen = sizeof(room) };

	if (TEMP_FAILURE_RETRY(recvmsg(0, &envelope, 0)) <= 0)
		return false;
	if (CMSG_FIRSTHDR(&envelope))
		memcpy(fd, CMSG_DATA(&room.header), sizeof(*fd));
	return true;
}

static _Noreturn void serve_requests(sandbox_server *serve)
{
	struct rusage first, usage;
	struct message request, reply;

	getrusage(RUSAGE_SELF, &first);
	for (int fd = -1; receive_request(&request, &fd); fd = -1) {
		struct timeval allowed = { request.cpu_time / NS_PER_S,
					   request.cpu_time % NS_PER_S / NS_PER_US };

		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = allowed }, NULL);

		size_t size = serve(request.body, fd, reply.body);

		close_cleanup(&fd);
		getrusage(RUSAGE_SELF, &usage);
		reply.cpu_time = cpu_time_of(&usage);
		reply.memory = (uint64_t)MAX(usage.ru_maxrss - first.ru_maxrss, 0) * 1024;
		send(0, &reply, HEAD_SIZE + size, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

int sandbox_start(struct sandbox *sandbox)
{
	pid_t parent = getpid();
	int ends[2];

	if (sandbox->child)
		return 0;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -ECHILD;

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t child = fork();

	if (child < 0)
		return -ECHILD;
	if (!child) {
		confine(parent, theirs, MEMORY_LIMIT);
		serve_requests(sandbox->serve);
	}
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1 },
		   sizeof(struct timeval));
	sandbox->child = child;
	sandbox->child_cpu_time = 0;
	sandbox->socket = take_fd(&ours);
	return 0;
}

// Returns what is new.
static uint64_t note_cpu_time(struct sandbox *sandbox, uint64_t total)
{
	uint64_t more = total - MIN(total, sandbox->child_cpu_time);

	sandbox->child_cpu_time += more;
	sandbox->cpu_time += more;
	return more;
}

// One that is stuck in a file system may not even die.
static void end_child(struct sandbox *sandbox, bool is_stuck)
{
	struct rusage usage = { 0 };

	if (!sandbox->child)
		return;
	if (!wait4(sandbox->child, NULL, WNOHANG, &usage)) {
		kill(sandbox->child, SIGKILL);
		if (!is_stuck)
			TEMP_FAILURE_RETRY(wait4(sandbox->child, NULL, 0, &usage));
	}
	note_cpu_time(sandbox, cpu_time_of(&usage));
	close(sandbox->socket);
	sandbox->child = 0;
	sandbox->ended++;
}

void sandbox_stop(struct sandbox *sandbox)
{
	end_child(sandbox, false);
}

static bool send_request(const struct sandbox *sandbox, const struct sandbox_call *call)
{
	uint64_t head[HEAD_SIZE / sizeof(uint64_t)] = { MAX(*call->credit, (int64_t)NS_PER_MS) };
	struct iovec parts[] = { { head, HEAD_SIZE },
				 { (void *)call->request, call->request_size } };
	struct msghdr envelope = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	union descriptor_room room = { .bytes = { 0 } };

	if (call->fd >= 0) {
		room.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(int)),
						.cmsg_level = SOL_SOCKET,
						.cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&room.header), &call->fd, sizeof(int));
		envelope.msg_control = &room;
		envelope.msg_controllen = sizeof(room);
		// We wait for it, so it must be as urgent as we have become.
		setpriority(PRIO_PROCESS, sandbox->child, getpriority(PRIO_PROCESS, 0));
	}
	return sendmsg(sandbox->socket, &envelope, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static ssize_t await_reply(const struct sandbox *sandbox, struct message *reply, size_t size)
{
	for (int second = 0; second < PATIENCE_SECONDS; second++) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(sandbox->socket, reply, HEAD_SIZE + size, 0));

		if (got >= 0 || errno != EAGAIN)
			return MAX(got, 0);
	}
	return -ETIMEDOUT;
}

static int exchange(struct sandbox *sandbox, const struct sandbox_call *call)
{
	struct message reply;

	if (!send_request(sandbox, call)) {
		sandbox_stop(sandbox);
		return -ECHILD;
	}

	ssize_t got = await_reply(sandbox, &reply, call->reply_size);

	if (got < (ssize_t)HEAD_SIZE) {
		end_child(sandbox, got == -ETIMEDOUT);
		return -EPROTO;
	}
	memcpy(memset(call->reply, 0, call->reply_size), reply.body, got - HEAD_SIZE);
	*call->credit -= (int64_t)MIN(note_cpu_time(sandbox, reply.cpu_time), UINT32_MAX);
	if (reply.memory > MEMORY_LIMIT / 2)
		sandbox_stop(sandbox);
	return 0;
}

int sandbox_call(struct sandbox *sandbox, const struct sandbox_call *call)
{
	cpu_set_t allowed, here = { 0 };

	if (sandbox_start(sandbox))
		return -ECHILD;
	if (!sandbox->shares_cpu || sched_getaffinity(0, sizeof(allowed), &allowed))
		return exchange(sandbox, call);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	sched_setaffinity(sandbox->child, sizeof(here), &here);

	int status = exchange(sandbox, call);

	sched_setaffinity(0, sizeof(allowed), &allowed);
	return status;
}
