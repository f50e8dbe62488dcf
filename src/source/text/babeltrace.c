// SPDX-License-Identifier: GPL-2.0-or-later
// [10:00:00.000001000] (+0.000000500) host event: { cpu_id = 0 }, { context }, { payload }
#include "source/text/babeltrace.h"

#include <time.h>

#define MARKER_LIMIT 160 // what a log or a writer may have put in front of a line
#define MEMBER_LIMIT 48

#define NS_PER_HOUR (3600 * (int64_t)NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)

struct member {
	struct line key, value;
};

struct members {
	struct member items[MEMBER_LIMIT];
	unsigned count, payload_start; // the payload is the last group
};

// Three numbers with `separator` between them.
static const char *scan_triple(const char *at, char separator, uint64_t parts[3])
{
	for (int i = 0; i < 3 && at; i++) {
		at = scan_digits(at, &parts[i]);
		if (at && i < 2)
			at = *at == separator ? at + 1 : NULL;
	}
	return at;
}

static const char *scan_time(const char *at, struct entry *entry)
{
	uint64_t parts[3], seconds = 0, fraction;
	const char *end = scan_triple(at, '-', parts);

	if (end && *end == ' ' && parts[0] < 10000 && parts[1] <= 12 && parts[2] <= 31) {
		struct tm date = { .tm_year = parts[0] - 1900,
				   .tm_mon = parts[1] - 1,
				   .tm_mday = parts[2] };
		time_t midnight = timegm(&date);

		seconds = MAX(midnight, 0);
		at = end + 1;
	}
	end = scan_triple(at, ':', parts);
	entry->has_wall_time = end;
	if (end)
		seconds += (parts[0] * 60 + parts[1]) * 60 + parts[2];
	else
		end = scan_digits(at, &seconds);
	// --clock-cycles always prints this many digits.
	entry->has_count_for_time = !end && strspn(at, "0123456789") == 20;
	if (entry->has_count_for_time)
		return after(at + 20, "]");
	if (!end || *end != '.')
		return NULL;
	at = end + 1;
	end = scan_fraction(at, &fraction);
	entry->record.time = time_from(seconds, fraction);
	return end == at + 9 ? after(end, "]") : NULL;
}

// What follows the first time in brackets that starts before `limit`, or NULL.
static const char *find_time(const char *at, const char *limit, struct entry *entry)
{
	while (at < limit && (at = memchr(at, '[', limit - at))) {
		const char *end = scan_time(++at, entry);

		if (end && (uint8_t)*end <= ' ')
			return end;
	}
	return NULL;
}

static enum parsed run_together(struct entry *entry)
{
	entry->kind = ENTRY_RUN_TOGETHER;
	entry->has_count_for_time = false;
	return PARSED_WHOLE;
}

static uint64_t scan_delta(const char *at)
{
	uint64_t seconds, fraction;

	at = after(at, " (+");
	at = at ? after(scan_digits(at, &seconds), ".") : NULL;
	return at && after(scan_fraction(at, &fraction), ")") ? time_from(seconds, fraction)
							      : UINT64_MAX;
}

// babeltrace 1 does not escape quotes, so a string ends only at one that a separator follows.
static const char *skip_string(const char *at, const char *end)
{
	for (at++; at < end; at++) {
		if (*at == '\\')
			at++;
		else if (*at == '"' && (at[1] == ',' || at[1] == ' ') &&
			 (at[1] == ',' ? at[2] == ' ' : strchr("}]:)", at[2]) != NULL))
			return at + 1;
	}
	return NULL;
}

static const char *skip_value(const char *at, const char *end)
{
	unsigned depth = 0;

	while (at && at < end) {
		if (*at == '"') {
			at = skip_string(at, end);
			continue;
		}
		if (!depth && (*at == ',' || *at == ' '))
			return at;
		if (*at == '{' || *at == '[' || *at == '(')
			depth++;
		else if ((*at == '}' || *at == ']' || *at == ')') && !depth--)
			return NULL;
		at++;
	}
	return NULL;
}

// What follows the group, or NULL if it is not whole.
static const char *scan_group(const char *at, const char *end, struct members *members)
{
	members->payload_start = members->count;
	for (at++; !after(at, " }"); at += *at == ',') {
		struct member member = { .key.start = after(at, " ") };

		if (!member.key.start)
			return NULL;
		member.key.end = skip_to(member.key.start, ' ');
		member.value.start = after(member.key.end, " = ");
		at = member.value.end = skip_value(member.value.start, end);
		if (!at)
			return NULL;
		if (members->count < MEMBER_LIMIT)
			members->items[members->count++] = member;
	}
	return at + 2;
}

// An enumeration is printed as ( "LABEL" : container = 1 ).
static bool number_of(const struct member *member, int64_t *number)
{
	const char *at = member->value.start;

	if (*at == '(')
		at = after_first(member->value, "container = ");
	at = at ? scan_number(at, number) : NULL;
	return at && (at == member->value.end || *at == ' ');
}

static size_t unescape(struct line string, char *to, size_t size)
{
	static const char escapes[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
	size_t length = 0;

	for (const char *at = string.start + 1; at < string.end - 1 && length < size; at++) {
		const char *escape;
		int64_t byte;
		bool is_escaped = *at == '\\';

		at += is_escaped;
		if (is_escaped && (escape = memchr(escapes, *at, sizeof(escapes) - 1))) {
			to[length++] = meanings[escape - escapes];
		} else if (is_escaped && *at == 'x' && scan_hex((char[8]){ at[1], at[2] }, &byte)) {
			to[length++] = byte;
			at += 2;
		} else {
			to[length++] = *at;
		}
	}
	return length;
}

static void take_field(const struct member *member, struct entry *entry)
{
	struct record *record = &entry->record;
	enum field field = tracepoint_field(record->tracepoint, member->key.start,
					    member->key.end - member->key.start,
					    entry->dialect == DIALECT_LTTNG);
	int64_t number;

	if (field == FIELD_NONE)
		return;
	if (!field_is_text(field)) {
		if (number_of(member, &number))
			record_set_number(record, field, number);
	} else if (*member->value.start == '"') {
		char *text = entry->unescaped[field - FIELD_NAME];

		record_set_text(record, field, text,
				unescape(member->value, text, sizeof(entry->unescaped[0])));
	}
}

// LTTng has the CPU and the thread in contexts, and perf among the fields.
static void take_context(const struct member *member, bool in_payload, struct entry *entry)
{
	struct record *record = &entry->record;
	const char *key = member->key.start;
	int64_t flags;

	if (after(key, "perf_cpu ") || (!in_payload && after(key, "cpu_id ")))
		number_of(member, &record->cpu);
	else if (after(key, "perf_tid ") || (!in_payload && after(key, "tid ")))
		number_of(member, &record->current);
	else if (after(key, "perf_pid ") || (!in_payload && after(key, "pid ")))
		number_of(member, &record->current_pid);
	else if (after(key, "common_flags ") && number_of(member, &flags))
		record->context = context_from_flags(flags);
}

static enum parsed parse_event(struct line text, struct entry *entry)
{
	struct record *record = &entry->record;
	const char *at = after_first(text, ": {"), *name;
	struct members members;

	if (!at)
		return PARSED_START;
	for (name = at - 3; name > text.start && name[-1] != ' ';)
		name--;
	record->tracepoint = tracepoint_find(name, at - 3 - name);
	members.count = 0;
	for (at--; (at = scan_group(at, text.end, &members)) && after(at, ", {");)
		at += 2;
	if (!at || *at == ',')
		return PARSED_START;
	if (unlikely(at < text.end) && find_time(at, text.end, &(struct entry){ 0 }))
		return run_together(entry);

	if (members.count > members.payload_start &&
	    after(members.items[members.payload_start].key.start, "perf_"))
		entry->dialect = DIALECT_PERF_CTF;
	for (unsigned i = 0; i < members.count; i++) {
		// An event without fields has nothing but its context.
		bool in_payload = i >= members.payload_start && members.payload_start;

		take_context(&members.items[i], in_payload, entry);
		if (record->tracepoint && i >= members.payload_start)
			take_field(&members.items[i], entry);
	}
	return record->tracepoint && (record->tracepoint->required & ~record->has) ? PARSED_START
										   : PARSED_WHOLE;
}

enum parsed babeltrace_parse(struct line line, struct entry *entry)
{
	const char *at = skip_spaces(line.start);
	struct record *record = &entry->record;

	at = find_time(at, at + MIN(line.end - at, MARKER_LIMIT), entry);
	if (!at)
		return PARSED_NOTHING;
	entry->delta = scan_delta(at);
	entry->dialect = DIALECT_LTTNG;
	entry->task = (struct line){ line.start, line.start };
	entry->task_is_short = false;
	record->cpu = record->current = record->current_pid = TID_UNKNOWN;
	record->context = CONTEXT_UNKNOWN;
	if (*line.start != '[' && after_first((struct line){ line.start, at }, " } ["))
		return run_together(entry);
	return parse_event((struct line){ at, line.end }, entry);
}

uint64_t wall_clock_advance(struct wall_clock *clock, const struct entry *entry)
{
	uint64_t shown = MIN(entry->record.time, TIME_LIMIT);
	int64_t step = clock->has_begun ? (int64_t)(shown - clock->last) : 0;
	int64_t jump =
		entry->delta < 1000 * (uint64_t)NS_PER_DAY ? (int64_t)entry->delta - step : 1;

	// The delta shows a change to summer time too. But lines may have been taken out between.
	if (clock->has_begun && jump % (NS_PER_HOUR / 2) == 0)
		clock->offset += jump;
	else if (step < -NS_PER_DAY / 2)
		clock->offset += NS_PER_DAY;
	clock->has_begun = true;
	clock->last = shown;
	return shown + clock->offset;
}
