// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/cleanup.h"

#define PIPE_SIZE (1024 * 1024)
#define PAYLOAD_LIMIT (16 * 1024 * 1024)

// A child that computes for this long with nothing to show is in a loop. Indexing a file takes
// time.
#define PATIENCE_SECONDS 10
#define BYTES_PER_EXTRA_SECOND (16 * 1024 * 1024)

// Events go through shared memory, since a pipe would cost as much as reading a perf.data does.
// Waking the other side for each batch is as dear.
#define RING_BATCHES 64
#define BATCHES_TO_A_WAKING 16

// How things stood in the child.
struct standing {
	uint64_t knows, bytes_read, bytes_total;
	uint64_t batches_sent;
};

struct batch {
	struct standing standing;
	size_t count;
	_Alignas(64) struct event events[SOURCE_BATCH];
};

struct ring {
	sem_t room;
	_Atomic uint64_t batches_sent;
	struct batch batches[RING_BATCHES];
};

enum message_type {
	MESSAGE_STRING,
	MESSAGE_WARNING,
	MESSAGE_TEXT_FACT,   // the key, a NUL and the text
	MESSAGE_NUMBER_FACT, // the key
	MESSAGE_NONE,        // like the others, it makes the parent take the batches before it
	MESSAGE_RESULT,      // the error's text; it comes last
};

struct message {
	uint32_t type;
	uint32_t size; // of the payload that follows
	int64_t number;
	struct standing standing;
};

struct sender {
	FILE *pipe;
	struct ring *ring;
	struct source *source;
	size_t strings_sent, warnings_sent;
	struct source facts_sent;
};

static struct standing standing_of(const struct sender *sender)
{
	const struct source *source = sender->source;

	return (struct standing){ source->knows, source->bytes_read, source->bytes_total,
				  sender->ring->batches_sent };
}

static void send_message(struct sender *sender, enum message_type type, int64_t number,
			 const void *payload, size_t size)
{
	struct message message = { type, MIN(size, PAYLOAD_LIMIT), number, standing_of(sender) };

	fwrite(&message, sizeof(message), 1, sender->pipe);
	fwrite(payload, 1, message.size, sender->pipe);
}

static void send_text(struct sender *sender, enum message_type type, int64_t number,
		      const char *text)
{
	send_message(sender, type, number, text, strlen(text));
}

static void send_fact(struct sender *sender, size_t place)
{
	const struct fact *fact = &sender->source->facts.items[place];
	const struct fact *sent = place < sender->facts_sent.facts.count
					  ? &sender->facts_sent.facts.items[place]
					  : NULL;

	if (!fact->text) {
		if (sent && !sent->text && sent->number == fact->number)
			return;
		source_set_number(&sender->facts_sent, fact->key, fact->number);
		send_text(sender, MESSAGE_NUMBER_FACT, fact->number, fact->key);
	} else if (!sent || !sent->text || strcmp(sent->text, fact->text) != 0) {
		AUTO_FREE char *both = xasprintf("%s%c%s", fact->key, '\0', fact->text);

		source_set_text(&sender->facts_sent, fact->key, "%s", fact->text);
		send_message(sender, MESSAGE_TEXT_FACT, 0, both,
			     strlen(fact->key) + 1 + strlen(fact->text));
	}
}

static void send_news(struct sender *sender)
{
	const struct source *source = sender->source;

	while (sender->strings_sent < source->strings.by_id.count)
		send_text(sender, MESSAGE_STRING, 0,
			  intern_text(&source->strings, ++sender->strings_sent));
	while (sender->warnings_sent < source->warnings.count)
		send_text(sender, MESSAGE_WARNING, 0,
			  source->warnings.items[sender->warnings_sent++]);
	for (size_t place = 0; place < source->facts.count; place++)
		send_fact(sender, place);
}

static void wind_watchdog(const struct source *source)
{
	time_t seconds = PATIENCE_SECONDS + source->bytes_total / BYTES_PER_EXTRA_SECOND;

	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

static int send_events(void *context, const struct event *events, size_t count)
{
	struct sender *sender = context;
	struct ring *ring = sender->ring;
	struct batch *batch = &ring->batches[ring->batches_sent % RING_BATCHES];

	wind_watchdog(sender->source);
	send_news(sender);
	// Should we crash, the parent takes every batch in the ring, and must know their strings.
	if (fflush(sender->pipe))
		return -EPIPE;
	if (ring->batches_sent % BATCHES_TO_A_WAKING == 0)
		TEMP_FAILURE_RETRY(sem_wait(&ring->room));
	batch->standing = standing_of(sender);
	batch->count = count;
	memcpy(batch->events, events, count * sizeof(*events));
	// A stream, whose size is not known, may now be silent for long.
	if (++ring->batches_sent % BATCHES_TO_A_WAKING == 0 || !sender->source->bytes_total)
		send_message(sender, MESSAGE_NONE, 0, "", 0);
	return fflush(sender->pipe) ? -EPIPE : 0;
}

// A library's exit() must not run the parent's handlers or flush its buffers a second time.
static void exit_at_once(int status, UNUSED void *context)
{
	_exit(status);
}

static void become_child(pid_t parent)
{
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	on_exit(exit_at_once, NULL);
	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
}

static _Noreturn void run_child(int fd, struct ring *ring, isolated_job *job, void *context,
				struct source *source)
{
	struct sender sender = {
		.pipe = fdopen(fd, "w"),
		.ring = ring,
		.source = source,
		.strings_sent = source->strings.by_id.count,
		.warnings_sent = source->warnings.count,
	};
	struct error error = { "" };

	if (!sender.pipe)
		out_of_memory();
	source->consume = send_events;
	source->context = &sender;
	wind_watchdog(source);

	int result = job(context, source, &error);

	source_flush(source);
	send_news(&sender);
	send_text(&sender, MESSAGE_RESULT, result, error.text);
	fflush(sender.pipe);
	_exit(EXIT_SUCCESS);
}

struct receiver {
	struct ring *ring;
	uint64_t batches_received;
	struct source *source;
	struct error *error;
	bool has_switches, has_result;
	int result;
};

// False at the pipe's end. A signal that the parent handles is not that.
static bool read_whole(FILE *pipe, void *bytes, size_t size)
{
	size_t done = 0;

	do {
		clearerr(pipe);
		done += fread((char *)bytes + done, 1, size - done, pipe);
	} while (done < size && ferror(pipe) && errno == EINTR);
	return done == size;
}

static void adopt_standing(struct source *source, const struct standing *standing)
{
	source->knows = standing->knows;
	source->bytes_read = standing->bytes_read;
	source->bytes_total = standing->bytes_total;
}

static bool receive_batches(struct receiver *receiver, uint64_t end)
{
	struct source *source = receiver->source;
	struct ring *ring = receiver->ring;

	if (end - receiver->batches_received > RING_BATCHES)
		return false;
	while (receiver->batches_received < end && !source->status) {
		const struct batch *batch =
			&ring->batches[receiver->batches_received++ % RING_BATCHES];
		size_t count = MIN(batch->count, SOURCE_BATCH);

		for (size_t i = 0; i < count && !receiver->has_switches; i++)
			receiver->has_switches = batch->events[i].type == EVENT_SWITCH;
		adopt_standing(source, &batch->standing);
		source->status = source->consume(source->context, batch->events, count);
		if (receiver->batches_received % BATCHES_TO_A_WAKING == 0)
			sem_post(&ring->room);
	}
	return !source->status;
}

static bool receive_text(struct receiver *receiver, FILE *pipe, const struct message *message)
{
	struct source *source = receiver->source;

	if (message->size > PAYLOAD_LIMIT)
		return false;

	AUTO_FREE char *text = xcalloc(message->size + 2, 1);

	if (!read_whole(pipe, text, message->size))
		return false;
	switch (message->type) {
	case MESSAGE_STRING:
		intern_string(&source->strings, text);
		return true;
	case MESSAGE_WARNING:
		source_warn(source, "%s", text);
		return true;
	case MESSAGE_TEXT_FACT:
		source_set_text(source, text, "%s", text + strlen(text) + 1);
		return true;
	case MESSAGE_NUMBER_FACT:
		source_set_number(source, text, message->number);
		return true;
	case MESSAGE_RESULT:
		receiver->has_result = true;
		if (message->number)
			receiver->result = fail(receiver->error, (int)-message->number, "%s", text);
		return false;
	default:
		return false;
	}
}

static bool receive(struct receiver *receiver, FILE *pipe)
{
	struct message message;

	if (!read_whole(pipe, &message, sizeof(message))) {
		if (feof(pipe))
			receive_batches(receiver, receiver->ring->batches_sent);
		return false;
	}
	if (!receive_batches(receiver, message.standing.batches_sent))
		return false;
	adopt_standing(receiver->source, &message.standing);
	return message.type == MESSAGE_NONE || receive_text(receiver, pipe, &message);
}

static struct ring *ring_create(void)
{
	struct ring *ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (ring == MAP_FAILED || sem_init(&ring->room, true, RING_BATCHES / BATCHES_TO_A_WAKING))
		out_of_memory();
	return ring;
}

static void ring_release(struct ring **ring)
{
	munmap(*ring, sizeof(**ring));
}

static char *describe_end(int status)
{
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGVTALRM)
		return xstrdup("got stuck");
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		return xstrdup("was killed");
	if (WIFSIGNALED(status))
		return xasprintf("crashed (%s)", strsignal(WTERMSIG(status)));
	return xasprintf("gave up (exit status %d)", WEXITSTATUS(status));
}

static int try_isolated(const char *library, const char *file_name, isolated_job *job,
			void *context, struct source *source, bool *has_started,
			struct error *error)
{
	CLEANUP(ring_release) struct ring *ring = ring_create();
	struct receiver receiver = { .ring = ring, .source = source, .error = error };
	pid_t parent = getpid();
	int ends[2], status = 0;

	if (source_flush(source))
		return source->status;
	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(error, "cannot make a pipe");
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);

	pid_t child = fork();

	if (!child) {
		close(ends[0]);
		become_child(parent);
		run_child(ends[1], ring, job, context, source);
	}
	close(ends[1]);

	AUTO_FCLOSE FILE *pipe = fdopen(ends[0], "r");

	if (child < 0)
		return fail_errno(error, "cannot start a process to read %s", file_name);
	*has_started = true;
	if (!pipe)
		out_of_memory();
	while (receive(&receiver, pipe))
		;
	if (!feof(pipe))
		kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (source->status || receiver.has_result)
		return source->status ?: receiver.result;

	AUTO_FREE char *end = describe_end(status);

	// No file is to blame for the end of a reader of our own, or for a kill from outside.
	if (!library || (feof(pipe) && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
		return fail(error, ECHILD,
			    "the process that read %s %s. It may have run out of memory.",
			    file_name, end);
	if (!receiver.has_switches)
		return fail(error, EBADMSG, "%s is damaged: %s %s while reading it", file_name,
			    library, end);
	source_warn(source, "%s is damaged: %s %s part of the way through. The rest is left out.",
		    file_name, library, end);
	return 0;
}

int run_isolated(const char *library, const char *file_name, isolated_job *job, void *context,
		 struct source *source, struct error *error)
{
	return try_isolated(library, file_name, job, context, source, &(bool){ false }, error);
}

struct reading {
	format_reader *read;
	struct input *input;
	const struct read_options *options;
};

static int call_reader(void *context, struct source *source, struct error *error)
{
	struct reading *reading = context;

	return reading->read(reading->input, reading->options, source, error);
}

int read_isolated(const char *library, format_reader *read, struct input *input,
		  const struct read_options *options, struct source *source, struct error *error)
{
	struct reading reading = { read, input, options };

	return input_detach(input, error)
		       ?: run_isolated(library, input->name, call_reader, &reading, source, error);
}

int read_beside(uint64_t large, format_reader *read, struct input *input,
		const struct read_options *options, struct source *source, struct error *error)
{
	struct reading reading = { read, input, options };
	bool has_started = false;
	cpu_set_t cpus;

	if (!input->path || source->bytes_total < large ||
	    (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1))
		return read(input, options, source, error);

	int result = input_detach(input, error);

	if (result)
		return result;
	result =
		try_isolated(NULL, input->name, call_reader, &reading, source, &has_started, error);
	// The child is only for speed, and a machine in trouble may have no process to spare.
	return has_started || source->status ? result : read(input, options, source, error);
}
