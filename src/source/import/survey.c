// SPDX-License-Identifier: GPL-2.0-or-later
// Learns from the start of a trace what its metadata leaves open.
#include "base/cleanup.h"
#include "source/import/importer.h"

// The start of a trace is held until it has this many switches, or steps of any kind.
#define SURVEY_SWITCHES (16 * 1024)
#define SURVEY_STEPS (128 * 1024)

// A CPU that is given work this often, or this long ago, and shows nothing, is not being traced.
#define UNANSWERED_WAKEUPS 4
#define UNANSWERED_NS (100 * NS_PER_MS)

static void note_what_is_held(struct importer *importer)
{
	vector_each (step, &importer->held) {
		importer->meanings |= BIT(step->meaning);
		if (step->meaning != MEANS_ENTRY && step->meaning != MEANS_RETURN)
			continue;
		importer->pairs[step->pair] |=
			step->meaning == MEANS_ENTRY ? PAIR_HAS_ENTRY : PAIR_HAS_EXIT;
		importer->pair_kinds[step->pair] = step->handler_kind;
	}
}

// perf in a container gives each sample the container's ids, while payloads keep the kernel's.
// And perf script may have been told to print the pid in place of the tid.
static bool has_local_ids(const struct importer *importer)
{
	size_t same = 0, different = 0;

	vector_each (step, &importer->held) {
		if (step->meaning != MEANS_SWITCH || step->current == TID_UNKNOWN ||
		    step->tid <= TID_IDLE)
			continue;
		if (step->current == step->tid)
			same++;
		else
			different++;
	}
	return different * 64 > same;
}

static unsigned clues_of_name(const char *name)
{
	if (!name)
		return 0;
	if (!strncmp(name, "kworker/", 8) || !strncmp(name, "rcu_", 4))
		return BIT(CLUE_WORKER);
	return strchr(name, '/') ? 0 : BIT(CLUE_ORDINARY);
}

static void weigh_switch_out(struct importer *importer, int32_t tid, bool came_back)
{
	struct known_thread *thread = known_thread(importer, tid);
	unsigned clues = thread->clues;

	if (!thread->is_out)
		return;
	thread->is_out = false;
	if (came_back)
		clues |= BIT(CLUE_CAME_BACK);
	else
		clues = (clues & ~BIT(CLUE_WOKEN)) | (thread->exiting ? BIT(CLUE_LAST) : 0);
	state_decoder_weigh(&importer->states, thread->left_in, clues);
}

static void weigh_switch(struct importer *importer, const struct step *step)
{
	weigh_switch_out(importer, step->other_tid, true);
	if (step->tid <= TID_IDLE) {
		state_decoder_weigh(&importer->states, step->number,
				    step->tid == TID_IDLE ? BIT(CLUE_IDLE_TASK) : 0);
		return;
	}

	struct known_thread *thread = known_thread(importer, step->tid);

	weigh_switch_out(importer, step->tid, true);
	thread->is_out = true;
	thread->left_in = step->number;
	thread->clues = clues_of_name(intern_text(&importer->source->strings, step->name));
}

static void choose_state_encoding(struct importer *importer)
{
	vector_each (step, &importer->held) {
		switch (step->meaning) {
		case MEANS_SWITCH:
			weigh_switch(importer, step);
			break;
		case MEANS_WAKING:
		case MEANS_WAKEUP:
			known_thread(importer, step->tid)->clues |= BIT(CLUE_WOKEN);
			break;
		case MEANS_EXIT:
		case MEANS_LETS_GO:
			known_thread(importer, MAX(step->tid, TID_IDLE))->exiting = true;
			break;
		case MEANS_FORK:
		case MEANS_NEW_TASK:
		case MEANS_FIRST_WAKEUP:
			weigh_switch_out(importer, step->tid, false);
			known_thread(importer, step->tid)->exiting = false;
			break;
		default:
			break;
		}
	}
	vector_each (step, &importer->held)
		if (step->meaning == MEANS_SWITCH && step->tid > TID_IDLE)
			weigh_switch_out(importer, step->tid, false);
	state_decoder_settle(&importer->states);
}

// What is queued on a CPU that we do not see yet is not known to be waiting.
static void find_late_cpus(struct importer *importer)
{
	struct queue {
		bool seen;
		unsigned wakeups;
	};
	AUTO_FREE struct queue *cpus = xcalloc(CPU_LIMIT, sizeof(*cpus));
	uint64_t end = importer->held.items[importer->held.count - 1].time;

	vector_each (step, &importer->held) {
		if (step->cpu == CPU_UNKNOWN || cpus[step->cpu].seen)
			continue;
		if (step->meaning == MEANS_LOSS)
			importer->any_cpu_late = true;
		else
			cpus[step->cpu].seen = true;
	}
	vector_each (step, &importer->held) {
		bool placed = step->meaning == MEANS_WAKEUP || step->meaning == MEANS_MIGRATE ||
			      step->meaning == MEANS_FIRST_WAKEUP;

		if ((!placed && step->meaning != MEANS_WAKING) || step->number == CPU_UNKNOWN)
			continue;

		bool overdue = ++cpus[step->number].wakeups >= UNANSWERED_WAKEUPS ||
			       (placed && step->time + UNANSWERED_NS < end);

		if (overdue && !cpus[step->number].seen)
			cpuset_add(&importer->silent_cpus, step->number);
		if (importer->any_cpu_late || cpuset_has(&importer->silent_cpus, step->number))
			cpuset_add(&importer->late_cpus, step->number);
	}
}

void survey_and_translate(struct importer *importer)
{
	note_what_is_held(importer);
	if (!importer->surveyed && importer->held.count) {
		importer->surveyed = true;
		importer->has_local_ids = has_local_ids(importer);
		choose_state_encoding(importer);
		survey_coverage(importer);
		if (importer->coverage == COVERS_ALL)
			find_late_cpus(importer);
		if (importer->coverage == COVERS_ALL && has_meaning(importer, MEANS_BLOCK_REASON))
			reasons_begin(importer);
	}
	contexts_survey(importer);
	note_knowledge(importer);
	vector_each (step, &importer->held)
		pass_surveyed(importer, step);
	importer->held.count = importer->held_switches = importer->stacks.held = 0;
	importer->holding = false;
}

void survey_hold(struct importer *importer, const struct step *step)
{
	importer->holding = true;
	*vector_add(&importer->held) = *step;
	importer->held_switches += step->meaning == MEANS_SWITCH;
	// Stacks do not count, so that the books are the same without them.
	importer->stacks.held += step->meaning == MEANS_STACK;
	if (importer->held_switches == SURVEY_SWITCHES ||
	    importer->held.count - importer->stacks.held == SURVEY_STEPS)
		survey_and_translate(importer);
}
