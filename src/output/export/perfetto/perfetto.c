// SPDX-License-Identifier: GPL-2.0-or-later
// A Perfetto trace's packets: the system, a stream of bundles for each CPU, and the threads.
#include <errno.h>

#include "base/cleanup.h"
#include "output/export/perfetto/state.h"
#include "output/harmless.h"
#include "source/perfetto/perfetto.h"

// Field numbers, from Perfetto's protos/perfetto/trace.
enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_BUNDLE = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_SYSTEM_INFO = 45
};
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST = 3
};
enum {
	FTRACE_TIMESTAMP = 1,
	FTRACE_PID = 2
};

#define BUNDLE_SIZE 16384
#define EVENT_HEAD_LIMIT (3 * FIELD_HEAD_LIMIT)
#define MAIN_SEQUENCE 1
#define PERFETTO_CPU_LIMIT 1024 // its importer takes a higher number for damage, and gives up
// Perfetto reports any line that it cannot parse as an import error, unless it begins like this.
#define REMARK "trace_event_clock_sync: alltime: "

const char *perfetto_text(struct perfetto *perfetto, const struct books *books, uint32_t id)
{
	vector_grow(&perfetto->texts, id + 1);
	if (unlikely(!perfetto->texts.items[id]))
		perfetto->texts.items[id] =
			harmless(intern_text(&books->source->strings, id) ?: "", ONLY_PRINTABLE);
	return perfetto->texts.items[id];
}

static void write_packet(struct export *export, uint32_t sequence, unsigned field, uint64_t time)
{
	struct perfetto *perfetto = export->state;

	put_number(&perfetto->packet, PACKET_TIMESTAMP, time);
	put_number(&perfetto->packet, PACKET_SEQUENCE, sequence);
	put_message(&perfetto->packet, field, &perfetto->message);
	put_message(&export->out, TRACE_PACKET, &perfetto->packet);
}

// Readers choose the encoding of task states by the kernel's release, so it must fit ours.
static void write_system_info(struct export *export, const struct books *books)
{
	struct perfetto *perfetto = export->state;
	const struct fact *kernel = source_fact(books->source, FACT_KERNEL);
	bool fits = kernel && kernel->text && strtol(kernel->text, NULL, 10) >= 5;
	AUTO_FREE char *release =
		harmless(fits ? kernel->text : "5.0.0-states-from-alltime", ONLY_ASCII);

	put_text(&perfetto->payload, 1, "Linux");
	put_text(&perfetto->payload, 3, release);
	put_message(&perfetto->message, 1, &perfetto->payload);
	write_packet(export, MAIN_SEQUENCE, PACKET_SYSTEM_INFO, books->from);
	perfetto->has_system_info = true;
}

static void write_bundle(struct export *export, unsigned cpu)
{
	struct perfetto *perfetto = export->state;
	struct cpu_stream *stream = &perfetto->cpus.items[cpu];

	if (!stream->events.length)
		return;
	put_number(&perfetto->message, BUNDLE_CPU, cpu);
	if (stream->follows_gap)
		put_number(&perfetto->message, BUNDLE_LOST, true);
	line_add_bytes(&perfetto->message, stream->events.bytes, stream->events.length);
	write_packet(export, MAIN_SEQUENCE, PACKET_BUNDLE, stream->latest);
	stream->events.length = 0;
	stream->follows_gap = false;
}

static void put_event(struct line *bundle, struct line *payload, uint64_t time, int32_t tid,
		      unsigned type)
{
	char head[EVENT_HEAD_LIMIT], *end = head;

	end = write_number(end, FTRACE_TIMESTAMP, time);
	// Perfetto refuses an event without one, so TID_UNKNOWN goes out too.
	end = write_number(end, FTRACE_PID, tid);
	end = write_length(end, type, payload->length);

	size_t head_size = end - head;
	char *at = line_reserve(bundle, FIELD_HEAD_LIMIT + sizeof(head) + payload->length);

	at = write_length(at, BUNDLE_EVENT, head_size + payload->length);
	memcpy(at, head, sizeof(head));
	line_end_at(bundle, mempcpy(at + head_size, payload->bytes, payload->length));
	payload->length = 0;
}

void perfetto_add_event(struct export *export, unsigned cpu, uint64_t time, int32_t tid,
			unsigned type)
{
	struct perfetto *perfetto = export->state;
	struct cpu_stream *stream = &perfetto->cpus.items[cpu];

	put_event(&stream->events, &perfetto->payload, stream->latest = time, tid, type);
	if (stream->events.length >= BUNDLE_SIZE)
		write_bundle(export, cpu);
}

void perfetto_add_inferred(struct export *export, unsigned cpu, uint64_t time, int32_t tid,
			   unsigned type)
{
	struct perfetto *perfetto = export->state;

	// Perfetto sorts a CPU's events by time, and then by their place in the file.
	write_bundle(export, cpu);
	put_number(&perfetto->message, BUNDLE_CPU, cpu);
	put_event(&perfetto->message, &perfetto->payload, time, tid, type);
	write_packet(export, PERFETTO_INFERRED_SEQUENCE, PACKET_BUNDLE, time);
}

// A line at each end of what we know of a CPU says who ran there, and keeps the window whole.
static void begin_stream(struct export *export, const struct books *books, const struct span *span)
{
	struct cpu_stream *stream = &((struct perfetto *)export->state)->cpus.items[span->cpu];
	uint64_t time = MAX(MAX(stream->unknown_until, stream->latest), books->from);
	struct occupant occupant = { span->row, books->threads.items[span->row].kernel_tid };

	if (span->row == ROW_NOBODY)
		return;
	if (span->cpu >= PERFETTO_CPU_LIMIT && !export->status)
		export->status = fail(
			&export->error, E2BIG,
			"Perfetto opens no trace of more than %d CPUs, and this source has CPU %u. "
			"Use --format html or sqlite.",
			PERFETTO_CPU_LIMIT, span->cpu);
	stream->has_begun = true;
	perfetto_infer_switch(export, books, span->cpu, time, occupant);
	perfetto_add_line(export, span->cpu, time, occupant.tid, REMARK "known from here\n");
}

static void take_cpu_span(struct export *export, const struct books *books, const struct span *span)
{
	struct cpu_stream *stream = &((struct perfetto *)export->state)->cpus.items[span->cpu];

	if (span->row == ROW_NOBODY) {
		stream->unknown_until = span->to;
		perfetto_infer_gap(export, books, span);
		return;
	}
	if (unlikely(!stream->has_begun))
		begin_stream(export, books, span);
	if (!(span->flags & SPAN_END_UNSEEN))
		return;

	uint64_t time = MAX(span->to, stream->latest);
	int32_t tid = books->threads.items[span->row].kernel_tid;

	perfetto_close_handlers(export, books, span->cpu, time, tid);
	perfetto_add_line(export, span->cpu, time, tid, REMARK "known to here\n");
	write_bundle(export, span->cpu);
	stream->has_begun = false;
	stream->follows_gap = true;
}

static void perfetto_fold(struct export *export, const struct books *books,
			  const struct span *spans, size_t count)
{
	struct perfetto *perfetto = export->state;

	if (!perfetto->has_system_info)
		write_system_info(export, books);
	vector_grow(&perfetto->cpus, books->cpu_limit);
	vector_grow(&perfetto->threads, books->threads.count);
	for (const struct span *span = spans; span < spans + count; span++) {
		if (BIT(span->kind) & (SPANS_OF_CPUS | BIT(SPAN_EVENT)) &&
		    unlikely(perfetto->cpus.items[span->cpu].fork.child))
			perfetto_add_fork(export, books, &perfetto->cpus.items[span->cpu].fork);
		if (span->kind == SPAN_EVENT) {
			if (unlikely(!perfetto->cpus.items[span->cpu].has_begun))
				begin_stream(export, books, span);
			perfetto_take_event(export, books, span);
		} else if (span->kind == SPAN_TURN) {
			perfetto->cpus.items[span->cpu].leaver = span->row;
		} else if (kind_is_block(span->kind) || span->kind == SPAN_UNKNOWN) {
			perfetto->last_block = *span;
			if (unlikely(span->flags & SPAN_END_UNSEEN))
				perfetto_infer_reason(export, books, span);
		} else if (BIT(span->kind) & SPANS_OF_CPUS) {
			take_cpu_span(export, books, span);
		} else if (unlikely(!perfetto->threads.items[span->row].is_runnable)) {
			perfetto_infer_waking(export, books, span);
		}
	}
}

// Perfetto takes another parent than the one that it saw fork for a new process with the same pid.
static int32_t parent_pid(const struct books *books, const struct thread *thread)
{
	int32_t pid = thread->kernel_pid;
	const struct thread *forker = &books->threads.items[thread->parent];

	// In a damaged trace, threads can have forked each other.
	while (forker->kernel_pid == pid && forker->born < thread->born) {
		thread = forker;
		forker = &books->threads.items[thread->parent];
	}
	if (forker->kernel_pid != pid && forker->kernel_pid != TID_UNKNOWN)
		return forker->kernel_pid;
	return MAX(thread->kernel_parent_pid, 0);
}

static void write_thread(struct export *export, const struct books *books,
			 const struct thread *thread)
{
	struct perfetto *perfetto = export->state;
	const char *name = perfetto_text(perfetto, books, thread->name);
	// Perfetto ends a process when its pid is taken again, so each is described in its own
	// time.
	uint64_t time = MIN(thread->ended, books->to);

	if (thread->kernel_pid == thread->kernel_tid) {
		put_number(&perfetto->payload, 1, thread->kernel_pid);
		put_number(&perfetto->payload, 2, parent_pid(books, thread));
		put_text(&perfetto->payload, 3, name);
		put_message(&perfetto->message, 1, &perfetto->payload);
	}
	put_number(&perfetto->payload, 1, thread->kernel_tid);
	put_text(&perfetto->payload, 2, name);
	put_number(&perfetto->payload, 3, thread->kernel_pid);
	put_message(&perfetto->message, 2, &perfetto->payload);
	write_packet(export, MAIN_SEQUENCE, PACKET_PROCESS_TREE, time);
	export_flush(export, false);
}

static void perfetto_finish(struct export *export, const struct books *books)
{
	const struct perfetto *perfetto = export->state;

	for (unsigned cpu = 0; cpu < perfetto->cpus.count; cpu++)
		write_bundle(export, cpu);
	vector_each (thread, &books->threads)
		if (books_has_thread(books, thread) && thread->name &&
		    thread->kernel_pid != TID_UNKNOWN)
			write_thread(export, books, thread);
}

static void *perfetto_create(UNUSED struct export *export)
{
	return xcalloc(1, sizeof(struct perfetto));
}

static void perfetto_destroy(void *state)
{
	struct perfetto *perfetto = state;

	vector_each (stream, &perfetto->cpus)
		line_release(&stream->events);
	vector_each (text, &perfetto->texts)
		free(*text);
	free(perfetto->cpus.items);
	free(perfetto->threads.items);
	free(perfetto->texts.items);
	line_release(&perfetto->payload);
	line_release(&perfetto->message);
	line_release(&perfetto->packet);
	free(perfetto);
}

const struct exporter perfetto_exporter = {
	.name = "perfetto",
	.span_kinds = SPANS_OF_CPUS | SPANS_OF_THREADS | BIT(SPAN_TURN) | BIT(SPAN_EVENT),
	.event_types = BIT(EVENT_SWITCH) | BIT(EVENT_WAKING) | BIT(EVENT_WAKEUP) |
		       BIT(EVENT_MIGRATE) | BIT(EVENT_FORK) | BIT(EVENT_EXEC) | BIT(EVENT_EXIT) |
		       BIT(EVENT_HANDLER_ENTRY) | BIT(EVENT_HANDLER_EXIT) | BIT(EVENT_NMI) |
		       BIT(EVENT_MARKER),
	.create = perfetto_create,
	.fold = perfetto_fold,
	.finish = perfetto_finish,
	.destroy = perfetto_destroy,
};
