// SPDX-License-Identifier: GPL-2.0-or-later
// The options, and what each one's argument may be.
#include "base/cleanup.h"
#include "cli/help.h"
#include "cli/message.h"
#include "cli/serve.h"
#include "cli/top.h"
#include "cli/values.h"
#include "cli/words.h"
#include "output/line.h"
#include "source/import/states.h"

#define SHORTEST_INTERVAL NS_PER_US
#define MOST_CGROUPS 10000
#define SHORTEST_LAST (100 * NS_PER_MS)

const struct argp_option option_table[] = {
	{ .doc = "Source" },
	{ "pid", OPTION_PID, "PID", 0, "a process and its descendants, live or in FILE" },
	{ "cgroup", OPTION_CGROUP, "PATH", 0, "a cgroup and those below it, live or in FILE" },
	{ "all", OPTION_ALL, NULL, 0, "every thread, live" },
	{ "duration", OPTION_DURATION, "TIME", 0, "stop recording after 10s, 500ms, 2m..." },
	{ "user", OPTION_USER, "NAME", 0, "under sudo, run the command as this user" },
	{ "buffer-size", OPTION_BUFFER_SIZE, "SIZE", 0, "each CPU's buffer, such as 16M" },
	{ "stacks", OPTION_STACKS, NULL, 0, "record where threads block, wake others and run" },
	{ "mark", OPTION_MARK, "[FILE:]FUNC", 0, "a call of this function begins a phase" },
	{ "state-encoding", OPTION_STATE_ENCODING, "NAME", 0,
	  "how another tracer's FILE encodes task states" },
	{ .doc = "Flight recorder" },
	{ "last", OPTION_LAST, "TIME", 0, "record: keep this much, for a stall or SIGUSR2" },
	{ "on-wait", OPTION_ON_WAIT, "TIME", 0, "write a file after such a wait for a CPU" },
	{ "on-block", OPTION_ON_BLOCK, "TIME", 0, "or block on I/O, in state D or stopped" },
	{ "on-sleep", OPTION_ON_SLEEP, "TIME", 0, "or block of any kind, idle sleep too" },
	{ "on-noise", OPTION_ON_NOISE, "TIME", 0, "or interruption of a running thread" },
	{ "min-gap", OPTION_MIN_GAP, "TIME", 0, "between two stalls' files; default: --last" },
	{ "max-files", OPTION_MAX_FILES, "N", 0, "stop after N files, or 'all'; default: 10" },
	{ "max-memory", OPTION_MAX_MEMORY, "SIZE", 0, "for what is kept; default: 64M" },
	{ .doc = "Selection" },
	{ "from", OPTION_FROM, "TIME", 0, "start at an offset (1.5s) or a trace time (@81.25)" },
	{ "to", OPTION_TO, "TIME", 0, "end there" },
	{ "phase", OPTION_PHASE, "NAME[#N]", 0, "only a phase that the program marked" },
	{ "interval", OPTION_INTERVAL, "TIME", 0, "report on each period of this length" },
	{ "cpu", OPTION_CPU, "LIST", 0, "only these CPUs (0-3,8) and their threads" },
	{ "tid", OPTION_TID, "LIST", 0, "only these threads (812,815)" },
	{ "name", OPTION_NAME, "GLOB", 0, "only threads with such a name ('worker-*')" },
	{ "everyone", OPTION_EVERYONE, NULL, 0, "threads outside the target too" },
	{ "by", OPTION_BY, "KEY", 0, "a row for each thread, process, name or cgroup" },
	{ .doc = "Metrics" },
	{ "listen", OPTION_LISTEN, "HOST:PORT", 0, "serve: in place of " DEFAULT_LISTEN },
	{ "max-cgroups", OPTION_MAX_CGROUPS, "N", 0,
	  "serve: series for at most N cgroups, not 256" },
	{ "cgroup-depth", OPTION_CGROUP_DEPTH, "N", 0,
	  "serve: count deeper cgroups as their ancestor" },
	{ .doc = "Output" },
	{ "json", OPTION_JSON, NULL, 0, "JSON, with all rows, in nanoseconds" },
	{ "csv", OPTION_CSV, NULL, 0, "CSV, likewise" },
	{ "sort", OPTION_SORT, "COLUMN", 0, "order the rows; +COLUMN rises, -COLUMN falls" },
	{ "top", OPTION_TOP, "N", 0, "only the first N rows; or 'all'" },
	{ "columns", OPTION_COLUMNS, "LIST", 0,
	  "these columns; +LIST adds to the usual; or 'all'" },
	{ "max-slowdown", OPTION_MAX_SLOWDOWN, "LIMIT", 0, "diff: exit with 3 beyond 10% or 50ms" },
	{ "format", OPTION_FORMAT, "NAME", 0, "export: html, perfetto, folded or sqlite" },
	{ "max-noise", OPTION_MAX_NOISE, "TIME", 0,
	  "noise: exit with 3 after a longer interruption" },
	{ "output", OPTION_OUTPUT, "FILE", 0, "write to FILE; - is stdout" },
	{ "help", OPTION_HELP, NULL, 0, "show help; after a view, its columns too" },
	{ "version", OPTION_VERSION, NULL, 0, "show the version, and the optional libraries" },
	{ "usage", OPTION_USAGE, NULL, OPTION_HIDDEN }, // argp's messages point to it
	{ 0 },
};

static _Noreturn void refuse_argument(int key, const char *argument, const char *wanted)
{
	const struct argp_option *option = option_table;

	while (option->key != key)
		option++;
	refuse_call("--%s takes %s, not '%s'", option->name, wanted, argument);
}

static uint64_t take_duration(int key, const char *text, uint64_t least)
{
	uint64_t ns;

	if (!parse_duration(text, &ns) || !ns)
		refuse_argument(key, text, "a time above 0, such as 10s, 1.5ms or 2m");
	if (ns < least)
		refuse_argument(key, text, "a time of at least 1us");
	return ns;
}

// Other tools count these in us or ms. Taken as seconds, one would never be passed, and never say
// so.
static uint64_t take_threshold(int key, const char *text)
{
	uint64_t ns = take_duration(key, text, 1);

	if (!text[strspn(text, "0123456789.")])
		refuse_argument(key, text, "a time with its unit, such as 100us, 20ms or 2s");
	return ns;
}

static struct moment take_moment(int key, const char *text)
{
	struct moment moment = { .base = *text == '@' ? MOMENT_TRACE_TIME : MOMENT_OFFSET };

	if (!parse_duration(text + (*text == '@'), &moment.ns))
		refuse_argument(
			key, text,
			"an offset such as 1.5s, or a trace time such as @81.25 or @81250000000ns");
	return moment;
}

static size_t take_choice(int key, const char *text, const char *const *names)
{
	CLEANUP(line_release) struct line list = { 0 };

	for (size_t i = 0; names[i]; i++) {
		if (!strcmp(names[i], text))
			return i;
		line_add(&list, !i ? "" : names[i + 1] ? ", " : " or ");
		line_add(&list, names[i]);
	}
	refuse_argument(key, text, line_text(&list));
}

static void take_cpus(struct selection *selection, const char *text)
{
	struct cpuset cpus;

	if (cpuset_parse(&cpus, text))
		refuse_argument(OPTION_CPU, text, "a list of CPUs such as 0-3,8");
	for (size_t i = 0; i < ARRAY_SIZE(cpus.words); i++)
		selection->cpus.words[i] |= cpus.words[i];
	selection->has_cpus = true;
}

static void take_tids(struct selection *selection, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	uint64_t tid;

	for (char *rest = copy; rest;) {
		if (!parse_integer(strsep(&rest, ","), 1, TID_LIMIT - 1, &tid))
			refuse_argument(OPTION_TID, text, "thread ids such as 812,815");
		*vector_add(&selection->tids) = tid;
	}
}

static void take_phase(struct call *call, const char *text)
{
	const char *number = strrchr(text, '#');

	free(call->phase);
	call->phase = xstrdup(text);
	call->phase_number = 0;
	if (number && parse_integer(number + 1, 1, UINT32_MAX, &call->phase_number))
		call->phase[number - text] = '\0';
}

static struct slowdown take_slowdown(const char *text)
{
	struct slowdown limit = { .is_set = true };
	size_t digits = strspn(text, "0123456789.");
	char *end;

	limit.share = strtod(text, &end) / 100;
	if (digits && end == text + digits && !strcmp(end, "%"))
		return limit;
	limit.share = 0;
	// A bare number could be meant as either.
	if (!text[digits] || !parse_duration(text, &limit.ns))
		refuse_argument(OPTION_MAX_SLOWDOWN, text,
				"a share such as 10%, or a time such as 50ms");
	return limit;
}

static void take_source_option(struct call *call, int key, const char *text)
{
	uint64_t number;

	switch (key) {
	case OPTION_PID:
		if (!parse_integer(text, 1, TID_LIMIT - 1, &number))
			refuse_argument(key, text, "one process id");
		if (call->live.pid)
			refuse_call(
				"-p can be given only once; for several processes, use --cgroup or -a");
		call->live.pid = number;
		break;
	case OPTION_CGROUP:
		if (call->live.cgroup)
			refuse_call("--cgroup can be given only once");
		call->live.cgroup = text;
		break;
	case OPTION_DURATION:
		call->live.duration = take_duration(key, text, 1);
		break;
	case OPTION_USER:
		call->live.user = text;
		break;
	case OPTION_BUFFER_SIZE:
		if (!parse_size(text, &number) || !number || number != (size_t)number)
			refuse_argument(key, text, "a size such as 512K or 16M");
		call->live.buffer_size = number;
		break;
	case OPTION_STACKS:
		call->live.stacks = true;
		break;
	case OPTION_MARK:
		*vector_add(&call->live.marks) = text;
		break;
	case OPTION_STATE_ENCODING:
		take_choice(key, text, state_encoding_names);
		call->reading.state_encoding = text;
		break;
	}
}

static void take_flight_option(struct flight_options *flight, int key, const char *text)
{
	switch (key) {
	case OPTION_LAST:
		if (!parse_duration(text, &flight->last) || flight->last < SHORTEST_LAST)
			refuse_argument(key, text, "a time of at least 100ms, such as 10s");
		break;
	case OPTION_ON_WAIT:
	case OPTION_ON_BLOCK:
	case OPTION_ON_SLEEP:
	case OPTION_ON_NOISE:
		flight->thresholds[key - OPTION_ON_WAIT] = take_threshold(key, text);
		break;
	case OPTION_MIN_GAP:
		if (!parse_duration(text, &flight->min_gap))
			refuse_argument(key, text, "a time such as 30s or 10m, or 0");
		break;
	case OPTION_MAX_FILES:
		flight->max_files = UINT64_MAX;
		if (strcmp(text, "all") != 0 &&
		    !parse_integer(text, 1, UINT64_MAX, &flight->max_files))
			refuse_argument(key, text, "a number above 0, or 'all'");
		break;
	case OPTION_MAX_MEMORY:
		if (!parse_size(text, &flight->memory) || flight->memory < FLIGHT_LEAST_MEMORY)
			refuse_argument(key, text, "a size of at least 1M, such as 256M");
		break;
	}
}

static void take_report_option(struct call *call, int key, const char *text)
{
	static const char *const groupings[] = { [BY_THREAD] = "thread",
						 [BY_PROCESS] = "process",
						 [BY_NAME] = "name",
						 [BY_CGROUP] = "cgroup",
						 NULL };
	uint64_t top = SIZE_MAX;

	switch (key) {
	case OPTION_FROM:
		call->from = take_moment(key, text);
		break;
	case OPTION_TO:
		call->to = take_moment(key, text);
		break;
	case OPTION_PHASE:
		take_phase(call, text);
		break;
	case OPTION_MAX_SLOWDOWN:
		call->max_slowdown = take_slowdown(text);
		break;
	case OPTION_INTERVAL:
		call->interval = call->live.interval = take_duration(key, text, SHORTEST_INTERVAL);
		call->output.intervals = true;
		break;
	case OPTION_CPU:
		take_cpus(&call->selection, text);
		break;
	case OPTION_TID:
		take_tids(&call->selection, text);
		break;
	case OPTION_NAME:
		*vector_add(&call->selection.names) = text;
		break;
	case OPTION_EVERYONE:
		call->selection.everyone = true;
		break;
	case OPTION_BY:
		call->selection.by = take_choice(key, text, groupings);
		break;
	case OPTION_FORMAT:
		if (!strcmp(text, "json") || !strcmp(text, "csv"))
			refuse_call("--format is for export. Give a view --%s instead.", text);
		call->exporter = exporter_at(take_choice(key, text, export_formats));
		break;
	case OPTION_JSON:
		call->output.format = &json_output;
		break;
	case OPTION_CSV:
		call->output.format = &csv_output;
		break;
	case OPTION_SORT:
		call->output.sort = text;
		break;
	case OPTION_MAX_NOISE:
		call->max_noise = take_threshold(key, text);
		break;
	case OPTION_MAX_CGROUPS:
		if (!parse_integer(text, 1, MOST_CGROUPS, &call->serve.cgroup_limit))
			refuse_argument(key, text, "a number from 1 to 10000");
		break;
	case OPTION_CGROUP_DEPTH:
		if (!parse_integer(text, 1, UINT16_MAX, &call->serve.cgroup_depth))
			refuse_argument(key, text, "a number above 0");
		break;
	case OPTION_TOP:
		if (strcmp(text, "all") != 0 && !parse_integer(text, 1, SIZE_MAX, &top))
			refuse_argument(key, text, "a number above 0, or 'all'");
		call->output.top = top;
		break;
	}
}

static error_t take(int key, char *text, struct argp_state *state)
{
	struct call *call = state->input;

	if (key == ARGP_KEY_ARG && state->quoted) {
		call->live.command = state->argv + state->next - 1;
		state->next = state->argc;
	} else if (key == ARGP_KEY_ARG) {
		call_take_word(call, state->argv, state->next - 1);
	} else if (key == ARGP_KEY_END && state->quoted && !call->live.command) {
		refuse_call("a command must follow --");
	} else if (key > 0 && key < OPTION_LIMIT) {
		if (text && !*text)
			refuse_argument(key, text, "a value");
		call->given[key] = text ?: "";
		take_source_option(call, key, call->given[key]);
		take_flight_option(&call->flight, key, call->given[key]);
		take_report_option(call, key, call->given[key]);
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

void call_parse(struct call *call, int argc, char **argv)
{
	static const struct argp parser = { option_table, take };
	static char name[] = "alltime";

	*call = (struct call){ .view = views[0], .output.format = &text_output };
	for (int i = 1; i + 1 < argc; i++)
		if (!strcmp(argv[i], "--"))
			expect_command();
	if (argc < 2)
		refuse_empty_call();
	argv[0] = name; // for argp's messages
	argp_err_exit_status = wrong_call_status();
	if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER | ARGP_NO_HELP, NULL, call))
		out_of_memory();
	if (call->given[OPTION_HELP] || call->given[OPTION_USAGE])
		exit(print_help(call));
	if (call->given[OPTION_VERSION])
		exit(print_version());
	if (call->view == &top_view)
		top_check(call);
	if (call->view == &serve_verb)
		serve_check(call);
	call_check(call);
}

void call_release(struct call *call)
{
	selection_release(&call->selection);
	free(call->live.marks.items);
	free(call->serve.host);
	free(call->phase);
}
