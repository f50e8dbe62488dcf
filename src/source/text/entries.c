// SPDX-License-Identifier: GPL-2.0-or-later
// Hands parsed events to the importer, and watches for what only text can have wrong.
#include <errno.h>
#include <inttypes.h>

#include "source/text/reader.h"

#define NAME_COLUMNS 16
#define SHORT_NAME_COLUMNS 8

// No tracer's own output steps back this far.
#define BIG_STEP_NS NS_PER_MS

static void identify(struct text_reader *reader, const struct entry *entry)
{
	const char *format = "ftrace text";

	if (entry->dialect == DIALECT_FTRACE) {
		if (reader->html != HTML_NONE || reader->from_atrace) {
			reader->tracer = TRACER_ATRACE;
			format = reader->html != HTML_NONE ? "systrace HTML" : "atrace text";
		} else if (reader->from_trace_cmd) {
			reader->tracer = TRACER_TRACE_CMD;
			format = "trace-cmd report";
		}
	} else {
		reader->tracer = entry->dialect == DIALECT_LTTNG ? TRACER_LTTNG : TRACER_PERF;
		reader->is_babeltrace = entry->dialect != DIALECT_PERF;
		format = reader->is_babeltrace ? "babeltrace text" : "perf script";
	}
	source_set_text(reader->source, FACT_FORMAT, "%s", format);
	import_set_tracer(reader->importer, reader->tracer);
}

void take_unreadable(struct text_reader *reader, int64_t cpu, uint64_t line_number)
{
	if (!reader->unreadable++)
		reader->first_unreadable_line = line_number;
	reader->unreadable_have_heads |= cpu >= 0;
	import_lost(reader->importer, 0, cpu, 1);
}

void warn_of_cut(struct text_reader *reader, uint64_t line_number)
{
	source_warn(reader->source,
		    "%s seems to be cut short in line %" PRIu64 ". The events before it were read.",
		    reader->name, line_number);
}

// trace-cmd puts "NAME: " before the columns of the thread's name. 0 for none.
static inline uint64_t instance_of(const struct entry *entry)
{
	const char *colon =
		entry->task.end - 2 - (entry->task_is_short ? SHORT_NAME_COLUMNS : NAME_COLUMNS);
	uint64_t hash = 0;

	if (likely(colon <= entry->task.start || !after(colon, ": ")))
		return 0;
	for (const char *at = entry->task.start; at < colon; at++)
		hash = hash * 31 + *at;
	return hash;
}

// Two instances that record the same event each have it, a moment apart.
static bool repeats_other_instance(struct text_cpu *cpu, uint64_t instance,
				   const struct record *record)
{
	uint64_t fingerprint = (uintptr_t)record->tracepoint;

	for (enum field field = 0; field < FIELD_NAME; field++)
		if (record->has & BIT(field))
			fingerprint = fingerprint * 1000003 + record->numbers[field];
	if (fingerprint == cpu->fingerprint && instance != cpu->instance)
		return true;
	cpu->fingerprint = fingerprint;
	cpu->instance = instance;
	return false;
}

// The head's name was looked up when the trace was printed, and may be a mere placeholder.
static void hint_from_head(struct text_reader *reader, const struct entry *entry)
{
	struct line name = entry->task;
	uint64_t number;

	if (instance_of(entry))
		name.start = name.end - (entry->task_is_short ? SHORT_NAME_COLUMNS : NAME_COLUMNS);
	name.start = skip_quoting(name);
	if (name.start == name.end || (*name.start == '<' && name.end[-1] == '>') ||
	    (*name.start == ':' && scan_digits(name.start + 1, &number) == name.end) ||
	    (entry->task_is_short && name.end - name.start >= SHORT_NAME_COLUMNS))
		return;
	import_thread_hint(reader->importer, entry->record.current, TID_UNKNOWN,
			   (struct text){ name.start, name.end - name.start });
}

static void check_step_back(struct text_reader *reader, const struct text_cpu *cpu, uint64_t time,
			    uint64_t line_number)
{
	uint64_t step = reader->latest_time - time;

	if (step < BIG_STEP_NS)
		return;
	if (!cpu->seen && step > (reader->latest_time - reader->first_time) / 2)
		reader->status = fail(
			reader->error, EINVAL,
			"%s goes back in time at line %" PRIu64
			", with a new CPU. It seems to hold one "
			"CPU's events after another's: save the file `trace`, not those under per_cpu.",
			reader->name, line_number);
	reader->big_step_line = reader->big_step_line ?: line_number;
}

static inline void take_event(struct text_reader *reader, struct entry *entry, uint64_t line_number)
{
	struct record *record = &entry->record;
	struct text_cpu *cpu = &reader->cpus[(uint64_t)record->cpu % CPU_LIMIT];
	uint64_t instance = instance_of(entry);

	if (unlikely(entry->has_wall_time))
		record->time = wall_clock_advance(&reader->wall_clock, entry);
	if (unlikely(!reader->events++)) {
		identify(reader, entry);
		reader->first_time = record->time;
	}
	if (unlikely(record->time < reader->latest_time))
		check_step_back(reader, cpu, record->time, line_number);
	reader->steps_back += record->time < reader->previous_time;
	reader->previous_time = record->time;
	reader->latest_time = MAX(reader->latest_time, record->time);
	cpu->seen = true;

	reader->has_instances |= instance;
	if ((reader->from_trace_cmd || reader->has_instances) && record->tracepoint &&
	    repeats_other_instance(cpu, instance, record))
		record->tracepoint = NULL;
	if (unlikely(record->current != cpu->named)) {
		cpu->named = record->current;
		hint_from_head(reader, entry);
	}
	if (record->has & BIT(FIELD_OTHER_NAME) && record->has & BIT(FIELD_OTHER_TID))
		cpu->named = record->numbers[FIELD_OTHER_TID];
	reader->has_switches |= record->has & BIT(FIELD_STATE);
	import_record(reader->importer, record);
}

void take_entry(struct text_reader *reader, struct entry *entry, uint64_t line_number)
{
	const struct record *record = &entry->record;

	if (unlikely(entry->has_count_for_time)) {
		// Prose can look like the head of some other event.
		if (!record->tracepoint)
			return;
		identify(reader, entry);
		reader->status =
			reader->is_babeltrace
				? fail(reader->error, EINVAL,
				       "%s has the clock's cycles, not times: run babeltrace without --clock-cycles.",
				       reader->name)
				: import_refuse(
					  reader->error, reader->tracer,
					  "%s was recorded on a clock that does not count time, such as "
					  "counter or x86-tsc: the timestamp in line %" PRIu64
					  " is not in seconds.",
					  reader->name, line_number);
	} else if (likely(entry->kind == ENTRY_EVENT)) {
		take_event(reader, entry, line_number);
	} else if (entry->kind == ENTRY_LOSS) {
		import_lost(reader->importer, 0, record->cpu,
			    MAX(record->numbers[FIELD_NUMBER], 0));
	} else if (entry->kind == ENTRY_RUN_TOGETHER) {
		reader->status =
			fail(reader->error, EINVAL,
			     "%s has events run together in line %" PRIu64
			     ", as after fmt or an editor's refill: each must start a line.",
			     reader->name, line_number);
	} else if (entry->kind == ENTRY_NAMING) {
		import_thread_hint(reader->importer, record->numbers[FIELD_TID],
				   record->numbers[FIELD_PID], record->texts[0]);
	}
}
