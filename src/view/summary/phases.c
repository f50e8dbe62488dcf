// SPDX-License-Identifier: GPL-2.0-or-later
// Findings about phases: those that the program marks, and those that its books fall into.
#include <inttypes.h>
#include <math.h>

#include "view/names.h"
#include "view/summary/phrases.h"
#include "view/summary/rules.h"

#define PHASE_LIMIT 4
#define SHORTEST_PHASE (100 * NS_PER_MS)
#define FEWEST_BINS 8
// In standard deviations within the two sides, and in the units of level_of().
#define CLEAR_SEPARATION 4.0
#define CLEAR_STEP 0.45
#define QUIET_RATE 200.0 // blocks a second below which rates count as alike
#define MARKS_LISTED 4

struct phases {
	const struct course *course;
	size_t edges[PHASE_LIMIT + 1]; // in bins, ascending
	size_t count;
	double levels[COURSE_BINS][COURSE_MEASURE_COUNT];
};

// On a scale where CLEAR_STEP is about 0.4 threads, two fifths more of many, or a sixfold rate.
static double level_of(const struct course *course, size_t bin, int figure)
{
	double per_ns = ldexp((double)course->bins[bin][figure], -(int)course->shift);

	if (figure == COURSE_SWITCHES)
		return log(1 + per_ns * NS_PER_S / QUIET_RATE) / 4;
	return log2(1 + per_ns);
}

struct spread {
	double mean, squares;
};

static struct spread spread_of(const struct phases *phases, size_t from, size_t to, int figure)
{
	struct spread spread = { 0 };

	for (size_t bin = from; bin < to; bin++)
		spread.mean += phases->levels[bin][figure] / (double)(to - from);
	for (size_t bin = from; bin < to; bin++)
		spread.squares += pow(phases->levels[bin][figure] - spread.mean, 2);
	return spread;
}

static double squares_of(const struct phases *phases, size_t from, size_t to)
{
	double squares = 0;

	for (int figure = 0; figure < COURSE_MEASURE_COUNT; figure++)
		squares += spread_of(phases, from, to, figure).squares;
	return squares;
}

// Adds the edge that explains most of what is left.
static bool split_once(struct phases *phases, size_t shortest)
{
	size_t best_edge = 0, best_place = 0;
	double best_gain = 0;

	for (size_t place = 0; place < phases->count; place++) {
		size_t from = phases->edges[place], to = phases->edges[place + 1];
		double whole = squares_of(phases, from, to);

		for (size_t edge = from + shortest; edge + shortest <= to; edge++) {
			double gain = whole - squares_of(phases, from, edge) -
				      squares_of(phases, edge, to);

			if (gain > best_gain) {
				best_gain = gain;
				best_edge = edge;
				best_place = place + 1;
			}
		}
	}
	if (!best_edge)
		return false;
	memmove(&phases->edges[best_place + 1], &phases->edges[best_place],
		(++phases->count - best_place) * sizeof(*phases->edges));
	phases->edges[best_place] = best_edge;
	return true;
}

static bool is_clear(const struct phases *phases, size_t place)
{
	size_t from = phases->edges[place - 1], edge = phases->edges[place],
	       to = phases->edges[place + 1];

	for (int figure = 0; figure < COURSE_MEASURE_COUNT; figure++) {
		struct spread before = spread_of(phases, from, edge, figure);
		struct spread after = spread_of(phases, edge, to, figure);
		double noise = sqrt(MAX(before.squares / (double)(edge - from),
					after.squares / (double)(to - edge)));

		if (fabs(before.mean - after.mean) >= MAX(CLEAR_STEP, CLEAR_SEPARATION * noise))
			return true;
	}
	return false;
}

// Splits as far as it may, since a middle phase shows only then, and joins what is alike again.
static void divide(struct phases *phases, size_t bins)
{
	size_t shortest = MAX(FEWEST_BINS, (SHORTEST_PHASE >> phases->course->shift) + 1);

	for (size_t bin = 0; bin < bins; bin++)
		for (int figure = 0; figure < COURSE_MEASURE_COUNT; figure++)
			phases->levels[bin][figure] = level_of(phases->course, bin, figure);
	phases->edges[1] = bins;
	phases->count = 1;
	while (phases->count < PHASE_LIMIT && split_once(phases, shortest))
		continue;
	for (size_t place = 1; place < phases->count;) {
		if (is_clear(phases, place)) {
			place++;
			continue;
		}
		memmove(&phases->edges[place], &phases->edges[place + 1],
			(phases->count-- - place) * sizeof(*phases->edges));
		place = 1;
	}
}

static const char *say_window(const struct evidence *evidence, const struct phases *phases,
			      size_t place)
{
	uint64_t base = evidence->books->from - evidence->books->origin;
	uint64_t from = (base + (phases->edges[place] << phases->course->shift)) / NS_PER_MS;
	uint64_t to = (base + (phases->edges[place + 1] << phases->course->shift)) / NS_PER_MS;

	if (!place)
		return say(evidence, "--to %" PRIu64 "ms", to);
	if (place + 1 == phases->count)
		return say(evidence, "--from %" PRIu64 "ms", from);
	return say(evidence, "--from %" PRIu64 "ms --to %" PRIu64 "ms", from, to);
}

static const char *say_phase(const struct evidence *evidence, const struct phases *phases,
			     size_t place)
{
	size_t from = phases->edges[place], to = phases->edges[place + 1];
	double length = ldexp((double)(to - from), (int)phases->course->shift);
	double mean[COURSE_MEASURE_COUNT] = { 0 };

	for (size_t bin = from; bin < to; bin++)
		for (int figure = 0; figure < COURSE_MEASURE_COUNT; figure++)
			mean[figure] += (double)phases->course->bins[bin][figure] / length;
	return say(evidence, "%s (%.1f threads running%s%s, %s blocks a second)",
		   say_window(evidence, phases, place), mean[COURSE_RUNNING],
		   mean[COURSE_WAITING] >= 0.1
			   ? say(evidence, ", %.1f waiting", mean[COURSE_WAITING])
			   : "",
		   mean[COURSE_IO] >= 0.1 ? say(evidence, ", %.1f in I/O", mean[COURSE_IO]) : "",
		   say_count(llround(mean[COURSE_SWITCHES] * NS_PER_S)).text);
}

struct finding find_phases(const struct evidence *evidence)
{
	struct phases phases = { .course = evidence->course };
	const char *text = "";

	// Unknown time would pass for a quiet phase.
	if (evidence->books->phase ||
	    reaches(evidence->focused ? evidence->ns[SPAN_UNKNOWN]
				      : evidence->cpu_ns[SPAN_CPU_UNKNOWN],
		    NOTABLE / 2, period_length(evidence)))
		return (struct finding){ 0 };
	divide(&phases, period_length(evidence) >> phases.course->shift);
	if (phases.count < 2)
		return (struct finding){ 0 };
	for (size_t place = 0; place < phases.count; place++)
		text = say(evidence, "%s%s%s", text, place ? "; " : "",
			   say_phase(evidence, &phases, place));
	return (struct finding){
		say(evidence, "The run falls into %zu phases, which the totals mix: %s.",
		    phases.count, text),
		view_command(evidence->report, evidence->request, "summary %s",
			     say_window(evidence, &phases, phases.count - 1)),
		period_length(evidence) / phases.count,
	};
}

struct finding find_marked_phases(const struct evidence *evidence)
{
	const struct books *books = evidence->books;
	size_t count = books->marks.count;
	const char *names = "";

	if (!count || books->phase || !books->last_period)
		return (struct finding){ 0 };
	for (size_t i = 0; i < MIN(count, MARKS_LISTED); i++)
		names = say(evidence, "%s%s%s", names, i ? ", " : "",
			    text_of(books, books->marks.items[i].name));
	return (struct finding){
		say(evidence, "The program marks %s phase%s, for --phase to select: %s%s.",
		    say_count(count).text, plural(count), names,
		    count > MARKS_LISTED ? " and more" : ""),
		say_command(evidence, "info", NULL),
	};
}
