// SPDX-License-Identifier: GPL-2.0-or-later
// Checks a record, and makes a step of it.
#include <ctype.h>

#include "base/cleanup.h"
#include "source/import/importer.h"

#define LTTNG_PRIORITY_SHIFT 100

static inline int64_t number_or(const struct record *record, enum field field, int64_t otherwise)
{
	return record->has & BIT(field) ? record->numbers[field] : otherwise;
}

static inline int32_t tid_or_unknown(int64_t tid)
{
	return is_tid(tid) ? tid : TID_UNKNOWN;
}

static inline uint32_t thread_name(struct importer *importer, const struct record *record,
				   enum field field, int32_t tid)
{
	if (!(record->has & BIT(field)) || tid <= TID_IDLE)
		return STRING_NONE;
	return text_memo_intern(&known_thread(importer, tid)->memo, &importer->source->strings,
				record->texts[field - FIELD_NAME]);
}

static inline int16_t priority_of(const struct importer *importer, const struct record *record,
				  enum field field)
{
	enum {
		DEADLINE = -1,
		LOWEST = 139
	};
	int64_t shift = importer->tracer == TRACER_LTTNG ? LTTNG_PRIORITY_SHIFT : 0;
	int64_t priority = number_or(record, field, INT64_MIN);

	return priority >= DEADLINE - shift && priority <= LOWEST - shift ? priority + shift
									  : NO_PRIORITY;
}

// For a handler whose event does not name it.
static uint32_t handler_name(struct source *source, const struct tracepoint *tracepoint,
			     uint32_t number)
{
	if (tracepoint->handler_kind == HANDLER_SOFTIRQ)
		return source_softirq_name(source, number);
	if (tracepoint->handler_kind != HANDLER_DEVICE)
		return intern_string(&source->strings, tracepoint->handler_name);

	AUTO_FREE char *name = xasprintf("irq %u", number);

	return intern_string(&source->strings, name);
}

static void fill_handler(struct importer *importer, const struct record *record, struct step *step)
{
	const struct tracepoint *tracepoint = record->tracepoint;

	step->number = number_or(record, FIELD_NUMBER, 0);
	step->handler_kind = tracepoint->handler_kind;
	step->pair = tracepoint->pair;
	if (tracepoint->meaning == MEANS_RETURN)
		return;

	struct handler_memo *memo = &importer->handler_memos[step->number % HANDLER_MEMOS];

	if (record->has & BIT(FIELD_NAME)) {
		step->name =
			text_memo_intern(&memo->text, &importer->source->strings, record->texts[0]);
		return;
	}
	if (unlikely(memo->tracepoint != tracepoint || memo->number != step->number)) {
		memo->tracepoint = tracepoint;
		memo->number = step->number;
		memo->name = handler_name(importer->source, tracepoint, step->number);
	}
	step->name = memo->name;
}

// Without a pid, only the old name shows whether the thread renamed itself.
static void fill_rename(struct importer *importer, const struct record *record, struct step *step)
{
	if (record->has & BIT(FIELD_TID))
		return;
	step->other_name = thread_name(importer, record, FIELD_OTHER_NAME, step->current);
	step->name = thread_name(importer, record, FIELD_NAME, step->current);
}

// atrace's B|PID|NAME begins a phase, and E ends one. Any other line is just an event.
static void fill_marker(struct importer *importer, const struct record *record, struct step *step)
{
	struct text line =
		record->has & BIT(FIELD_NAME) ? record->texts[0] : (struct text){ "", 0 };
	const char *text = line.bytes, *end = text + strnlen(text, line.length);

	while (end > text && isspace((unsigned char)end[-1]))
		end--;

	bool has_fields = end - text > 2 && text[1] == '|';
	const char *bar = has_fields ? memchr(text + 2, '|', end - text - 2) : NULL;

	if (bar && *text == 'B') {
		const char *name = bar + 1, *arguments = memchr(name, '|', end - name);

		step->number = MARKER_BEGIN;
		step->name =
			intern_bytes(&importer->source->strings, name, (arguments ?: end) - name);
	} else if (end > text && *text == 'E' && (end - text == 1 || text[1] == '|')) {
		step->number = MARKER_END;
	} else {
		step->meaning = MEANS_NOTHING;
	}
}

// False if a value is out of range.
static inline bool fill_step(struct importer *importer, const struct record *record,
			     struct step *step)
{
	int64_t tid = number_or(record, FIELD_TID, TID_UNKNOWN);
	int64_t other_tid = number_or(record, FIELD_OTHER_TID, TID_UNKNOWN);
	unsigned required = record->tracepoint->required;
	bool leaver_unknown = step->meaning == MEANS_SWITCH && tid == TID_UNKNOWN;
	int64_t number;

	if (unlikely((record->has & required) != required ||
		     ((required & BIT(FIELD_TID)) && !is_tid(tid) && !leaver_unknown) ||
		     ((required & BIT(FIELD_OTHER_TID)) && !is_tid(other_tid))))
		return false;
	step->tid = tid_or_unknown(tid);
	step->other_tid = tid_or_unknown(other_tid);
	step->name = thread_name(importer, record, FIELD_NAME, step->tid);
	step->other_name = thread_name(importer, record, FIELD_OTHER_NAME, step->other_tid);
	step->priority = step->other_priority = NO_PRIORITY;

	switch (step->meaning) {
	case MEANS_SWITCH:
		number = record->numbers[FIELD_STATE];
		step->number = (uint64_t)number <= UINT32_MAX ? number : STATE_GARBLED;
		step->priority = priority_of(importer, record, FIELD_PRIORITY);
		step->other_priority = priority_of(importer, record, FIELD_OTHER_PRIORITY);
		return true;
	case MEANS_WAKING:
	case MEANS_WAKEUP:
	case MEANS_FIRST_WAKEUP:
	case MEANS_MIGRATE:
		number = number_or(record, FIELD_CPU, CPU_UNKNOWN);
		step->number = is_cpu(number) ? number : CPU_UNKNOWN;
		// LTTng began to shift these later than those of a switch.
		if (importer->tracer != TRACER_LTTNG)
			step->priority = priority_of(importer, record, FIELD_PRIORITY);
		return step->meaning != MEANS_MIGRATE || is_cpu(number);
	case MEANS_ENTRY:
	case MEANS_RETURN:
		fill_handler(importer, record, step);
		return true;
	case MEANS_RENAME:
		fill_rename(importer, record, step);
		return true;
	case MEANS_MARKER:
		fill_marker(importer, record, step);
		return true;
	case MEANS_FORK:
	case MEANS_THREAD_DUMP:
		step->pid = tid_or_unknown(number_or(record, FIELD_PID, TID_UNKNOWN));
		step->other_pid = tid_or_unknown(number_or(record, FIELD_OTHER_PID, TID_UNKNOWN));
		break;
	case MEANS_CALL ... MEANS_TICK_STOP:
		fill_cause(importer, record, step);
		return true;
	case MEANS_NMI:
		step->number = MIN((uint64_t)record->numbers[FIELD_NUMBER], UINT32_MAX);
		return record->numbers[FIELD_NUMBER] >= 0;
	default:
		break;
	}
	step->number = number_or(record, FIELD_NUMBER, NO_NUMBER);
	return true;
}

static bool reject(struct importer *importer, const struct record *record)
{
	if (!importer->invalid_records++)
		importer->first_invalid = record->tracepoint->name;
	import_lost(importer, record->time <= TIME_LIMIT ? record->time : 0, record->cpu, 1);
	return false;
}

bool import_record(struct importer *importer, const struct record *record)
{
	const struct tracepoint *tracepoint = record->tracepoint;
	struct step step = {
		.time = record->time,
		.meaning = tracepoint ? tracepoint->meaning : MEANS_NOTHING,
		.context = record->context,
		.cpu = record->cpu,
		.current = tid_or_unknown(record->current),
		.current_pid = tid_or_unknown(record->current_pid),
		.tid = TID_UNKNOWN,
		.other_tid = TID_UNKNOWN,
	};

	importer->records++;
	// An event that we do not use may well have no CPU, as a sample or one from user space.
	if (unlikely(!is_cpu(record->cpu) || record->time > TIME_LIMIT))
		return !tracepoint || reject(importer, record);
	if (tracepoint && unlikely(!fill_step(importer, record, &step)))
		return reject(importer, record);
	if (unlikely(importer->stacks.latest)) {
		struct step *latest = importer->stacks.latest[step.cpu];

		latest[1] = latest[0];
		latest[0] = step;
	}
	import_step(importer, &step);
	return true;
}
