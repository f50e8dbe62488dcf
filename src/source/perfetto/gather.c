// SPDX-License-Identifier: GPL-2.0-or-later
// The first pass: spools each bundle, and works out where a CPU's events have gaps.
#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "source/perfetto/perfetto.h"
#include "source/perfetto/trace.h"

#define SEQUENCE_LIMIT 256 // a session has one for each ftrace data source

// What one writer has said about one CPU.
struct stream {
	struct run *run;
	uint64_t last_time;
	uint64_t gaps_seen;
	bool has_begun;
};

// One writer's packets, which the service keeps in order.
struct sequence {
	UT_hash_handle hh;
	uint64_t id;
	uint64_t drops;                // of packets, which may have been about any CPU
	VECTOR(struct stream) streams; // by CPU
	struct kernel_symbols symbols;
};

static uint64_t gaps_of(const struct trace *trace, const struct sequence *sequence)
{
	return sequence->drops + trace->damage.places;
}

static void mark(struct trace *trace, struct stream *stream, size_t cpu, enum entry_kind kind)
{
	if (!stream->run) {
		trace_cpu(trace, cpu)->starts_late = true;
		return;
	}
	trace_cpu(trace, cpu)->loss_marks += kind == ENTRY_LOSS;
	spool_add(trace->spool, &stream->run, kind,
		  &(struct record){ .time = stream->last_time, .cpu = cpu });
}

static bool follows_gap(const struct stream *stream, const struct bundle *bundle, uint64_t gaps)
{
	if (bundle->follows_loss || bundle->has_errors)
		return true;
	if (!stream->has_begun && bundle->has_start)
		return bundle->start != 0;
	return gaps != stream->gaps_seen &&
	       !(bundle->start_is_last_event && bundle->start == stream->last_time);
}

static void gather_bundle(struct trace *trace, struct sequence *sequence)
{
	struct bundle *bundle = &trace->bundle;

	vector_grow(&sequence->streams, bundle->cpu + 1);

	struct stream *stream = &sequence->streams.items[bundle->cpu];
	struct trace_cpu *cpu = trace_cpu(trace, bundle->cpu);

	if (follows_gap(stream, bundle, gaps_of(trace, sequence)))
		mark(trace, stream, bundle->cpu, ENTRY_LOSS);
	cpu->states_start |= bundle->has_start;
	stream->has_begun = true;
	stream->gaps_seen = gaps_of(trace, sequence);
	trace->clock = bundle->clock ?: trace->clock;
	bundle->symbols = &sequence->symbols;
	if (!bundle_spool(bundle, trace->spool, &stream->run, &stream->last_time))
		note_damage(&trace->damage);
}

static int handle_packet(void *context, struct wire packet, struct error *error)
{
	struct trace *trace = context;
	struct wire_field field, events = { 0 };
	struct sequence *sequence;
	uint64_t id = 0;
	bool follows_drop = false;

	if (wire_find(packet, PACKET_MACHINE_ID).value) {
		trace->has_other_machines = true;
		return 0;
	}
	for (struct wire rest = packet; wire_next(&rest, &field);) {
		if (field.number == PACKET_FTRACE_EVENTS)
			events = field;
		else if (field.number == PACKET_SEQUENCE_ID)
			id = field.value;
		else if (field.number == PACKET_PREVIOUS_DROPPED)
			follows_drop = field.value;
		else
			trace_describe(trace, field);
	}

	// A sequence's first packet has that flag in any case.
	HASH_FIND(hh, trace->sequences, &id, sizeof(id), sequence);
	if (sequence && follows_drop) {
		sequence->drops++;
		kernel_symbols_forget(&sequence->symbols);
	}
	if (!wire_size(events.body) || id == PERFETTO_INFERRED_SEQUENCE)
		return 0;
	if (!bundle_open(&trace->bundle, events.body)) {
		note_damage(&trace->damage);
		return 0;
	}
	if (!sequence) {
		if (HASH_COUNT(trace->sequences) == SEQUENCE_LIMIT)
			return fail(error, E2BIG, "%s has ftrace events from more than %d writers",
				    trace->name, SEQUENCE_LIMIT);
		sequence = xcalloc(1, sizeof(*sequence));
		sequence->id = id;
		HASH_ADD(hh, trace->sequences, id, sizeof(id), sequence);
	}
	kernel_symbols_learn(&sequence->symbols, packet);
	gather_bundle(trace, sequence);
	return spool_failure(trace->spool, error);
}

static void end_sequence(struct trace *trace, struct sequence *sequence)
{
	bool is_cut = trace->damage.is_cut || trace->was_full;

	for (size_t cpu = 0; cpu < sequence->streams.count; cpu++) {
		struct stream *stream = &sequence->streams.items[cpu];

		if (stream->run && (is_cut || stream->gaps_seen != gaps_of(trace, sequence)))
			mark(trace, stream, cpu, ENTRY_CUT);
	}
	kernel_symbols_release(&sequence->symbols);
	free(sequence->streams.items);
	free(sequence);
}

int trace_gather(struct trace *trace, struct input *input, struct error *error)
{
	trace->bundle.schemas = schemas_create();

	int result = read_packets(input, handle_packet, trace, &trace->damage, error);
	struct sequence *sequence = trace->sequences;

	HASH_CLEAR(hh, trace->sequences);
	for (struct sequence *next; sequence; sequence = next) {
		next = sequence->hh.next;
		end_sequence(trace, sequence);
	}
	schemas_destroy(trace->bundle.schemas);
	bundle_release(&trace->bundle);
	return result;
}
