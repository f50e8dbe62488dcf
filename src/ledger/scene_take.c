// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Carries on from another ledger's scene. Its items are kept until the window opens, and then taken
 * all at once, so that no event meets half a scene. A file may say anything: each value is brought
 * into its range, and then the threads and the CPUs are made to agree.
 */
#include "base/cleanup.h"
#include "ledger/scene.h"

// For each thread and CPU; a true scene has far fewer.
#define ITEM_LIMIT 128
#define SPARE_ITEMS 65536

static uint64_t value_of(const struct event *event)
{
	return (uint64_t)event->scene.high << 32 | event->scene.low;
}

static bool is_tid(int32_t tid)
{
	return tid > TID_IDLE && tid < TID_LIMIT;
}

void on_scene(struct ledger *ledger, const struct event *event)
{
	struct scene *scene = &ledger->scene;
	size_t owners = scene->rows.count + ledger->books.cpu_limit;

	if (ledger->phase != PHASE_UNOPENED ||
	    scene->items.count >= ITEM_LIMIT * owners + SPARE_ITEMS)
		return;
	string_in_use(ledger, event->scene.text);
	// At once, for the descriptions that follow.
	if (event->scene.item == SCENE_THREAD) {
		if (!is_tid(event->scene.low))
			return;
		*vector_add(&scene->rows) = row_add(ledger, event->scene.low);
	}
	*vector_add(&scene->items) = *event;
}

static uint32_t row_numbered(const struct ledger *ledger, uint64_t number)
{
	const struct scene *scene = &ledger->scene;

	if (number < ROW_FIRST)
		return number;
	return number - ROW_FIRST < scene->rows.count ? scene->rows.items[number - ROW_FIRST]
						      : ROW_NOBODY;
}

static struct handler handler_of(const struct event *event)
{
	uint32_t kind = MIN(event->scene.high, HANDLER_KIND_COUNT - 1);

	return (struct handler){
		.actor = (kind == HANDLER_SOFTIRQ ? ACTOR_SOFTIRQ : ACTOR_HARDIRQ) |
			 event->scene.text,
		.number = event->scene.low,
		.kind = kind,
	};
}

// The ledger's count of gaps at an earlier time.
static uint32_t gaps_before(const struct ledger *ledger, bool has_gap_since)
{
	return ledger->gaps - has_gap_since;
}

static uint64_t decode(const struct ledger *ledger, enum scene_form form, const struct event *event)
{
	uint64_t value = value_of(event);

	switch (form) {
	case FORM_FLAG:
		return value != 0;
	case FORM_GAP_SINCE:
		return gaps_before(ledger, value);
	case FORM_TIME:
		return MIN(value, ledger->now);
	case FORM_TIME_OR_NEVER:
		return value == UINT64_MAX ? value : MIN(value, ledger->now);
	case FORM_TID:
		return value < TID_LIMIT ? value : (uint32_t)TID_UNKNOWN;
	case FORM_CPU:
		return value < CPU_LIMIT ? value : CPU_UNKNOWN;
	case FORM_STATE:
		return scene_states[value < SCENE_STATE_COUNT ? value : 0];
	case FORM_TEXT:
		return event->scene.text;
	case FORM_ACTOR:
		if (value == SCENE_ACTOR_HARDIRQ || value == SCENE_ACTOR_SOFTIRQ)
			return (value == SCENE_ACTOR_SOFTIRQ ? ACTOR_SOFTIRQ : ACTOR_HARDIRQ) |
			       event->scene.text;
		// fall through
	case FORM_ROW:
		return row_numbered(ledger, value);
	default:
		return value;
	}
}

static void store(void *at, size_t size, uint64_t value)
{
	if (size == sizeof(uint8_t))
		*(uint8_t *)at = value;
	else if (size == sizeof(uint16_t))
		*(uint16_t *)at = value;
	else if (size == sizeof(uint32_t))
		*(uint32_t *)at = value;
	else
		*(uint64_t *)at = value;
}

// `row` is the thread that the scene is describing, or ROW_NOBODY.
static void take_field(struct ledger *ledger, const struct event *event, uint32_t row)
{
	const struct scene_field *field = &scene_fields[event->scene.item];
	bool of_cpu = field->home == HOME_CPU;

	if (of_cpu ? event->cpu == CPU_UNKNOWN || !cpuset_has(&ledger->books.cpus, event->cpu)
		   : field->home != HOME_LEDGER && !row)
		return;

	void *at = scene_field_in(ledger, field, of_cpu ? event->cpu : row);

	if (at && field->form == FORM_HANDLER)
		*(struct handler *)at = handler_of(event);
	else if (at)
		store(at, field->size, decode(ledger, field->form, event));
}

static void take_handler(struct ledger *ledger, const struct event *event)
{
	struct cpu *cpu = &ledger->cpus[event->cpu];

	if (cpu->depth < HANDLER_DEPTH_LIMIT && cpuset_has(&ledger->books.cpus, event->cpu))
		cpu->handlers[cpu->depth++] = handler_of(event);
}

static void take_throttles(struct ledger *ledger)
{
	vector_each (event, &ledger->scene.items) {
		if (event->scene.item != SCENE_CPU_THROTTLES || event->cpu == CPU_UNKNOWN)
			continue;
		ledger->books.cpu_limit = MAX(ledger->books.cpu_limit, event->cpu + 1U);
		*vector_add(&ledger->cpus[event->cpu].throttled_groups) =
			(struct throttled_group){ event->scene.low,
						  gaps_before(ledger, event->scene.high) };
	}
}

static void take_sample(struct ledger *ledger, const struct event *event)
{
	uint64_t *sampled = event->cpu == CPU_UNKNOWN ? ledger->counters_sampled
						      : ledger->cpus[event->cpu].counters_sampled;

	sampled[event->scene.item - SCENE_SAMPLED] = decode(ledger, FORM_TIME, event);
}

static bool keeps_own_target(const struct ledger *ledger)
{
	return !ledger->options.target_pid && !ledger->options.target_cgroup;
}

// An item that a scene leaves out is 0.
static void blank_thread(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);
	struct thread *thread = thread_of(ledger, row);

	account->cpu = account->syscall = 0;
	account->only_described = false;
	account->filed_under = thread->kernel_tid;
	ledger->row_of_tid[thread->kernel_tid] = ROW_NOBODY;
	thread->is_target &= !keeps_own_target(ledger);
}

static void take_items(struct ledger *ledger)
{
	const uint32_t *next_row = ledger->scene.rows.items;
	uint32_t row = ROW_NOBODY;

	vector_each (event, &ledger->scene.items) {
		unsigned item = event->scene.item;

		if (item == SCENE_THREAD) {
			row = *next_row++;
			blank_thread(ledger, row);
		} else if (item == SCENE_KNOWN_AS && row) {
			account_of(ledger, row)->filed_under =
				is_tid(event->scene.low) ? event->scene.low : TID_IDLE;
		} else if (item == SCENE_IS_TARGET && row) {
			thread_of(ledger, row)->is_target |= keeps_own_target(ledger);
		} else if (item == SCENE_HAS_TARGET) {
			ledger->books.has_target = true;
		} else if (item == SCENE_CPU_HANDLER && event->cpu != CPU_UNKNOWN) {
			take_handler(ledger, event);
		} else if (item >= SCENE_SAMPLED && item < SCENE_SAMPLED + COUNTER_COUNT) {
			take_sample(ledger, event);
		} else if (item < SCENE_ITEM_COUNT) {
			take_field(ledger, event, row);
		}
	}
}

static void settle_cpu(struct ledger *ledger, struct cpu *cpu)
{
	uint32_t row = cpu->row;
	const struct account *account = account_of(ledger, row);
	bool holds_it = account->kind == SPAN_RUNNING && account->cpu == cpu->id;

	cpu->displaced &= row >= ROW_FIRST && !holds_it;
	if (row >= ROW_FIRST && !holds_it && !cpu->displaced)
		row = ROW_NOBODY;
	if (cpu->displaced)
		cpu->displaced_at = MAX(cpu->displaced_at, cpu->since);
	if (cpu->ghost < ROW_FIRST || row != ROW_NOBODY)
		cpu->ghost = ROW_NOBODY;
	if (cpu->ghost)
		cpu->turn.start = MIN(cpu->turn.start, cpu->displaced_at);
	cpu->in_gap &= row == ROW_NOBODY;
	cpu->turn.flags = cpu->turn.flags ? SPAN_START_UNSEEN : 0;
	cpu->row = ROW_NOBODY;
	set_cpu_row(ledger, cpu, row, row == ROW_NOBODY ? TID_UNKNOWN : cpu->tid);
}

static void settle_account(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);
	unsigned cpu = account->cpu;

	set_account_cpu(ledger, account, cpu);
	if (account->kind == SPAN_RUNNING && (cpu == CPU_UNKNOWN || ledger->cpus[cpu].row != row))
		account->kind = SPAN_UNKNOWN;
	if (!kind_is_wait(account->kind_after_throttling))
		account->kind_after_throttling = SPAN_PREEMPT_WAIT;
	if (account->suspended.kind != HANDLER_SOFTIRQ)
		account->suspended.actor = 0;
	account->ambiguous &= account->kind == SPAN_UNKNOWN;
	account->only_described &= account->kind == SPAN_UNKNOWN;
	if (account->kind == SPAN_THROTTLED)
		ledger->books.knows |= KNOWS_THROTTLING;
	idle_rebase(ledger, account);
	if (kind_is_wait(account->kind) || account->kind == SPAN_THROTTLED)
		join_queue(ledger, row);
}

static void settle_thread(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);
	struct thread *thread = thread_of(ledger, row);

	if (account->filed_under)
		ledger->row_of_tid[account->filed_under] = row;
	if (!keeps_own_target(ledger))
		target_inherit(ledger, row, thread->parent);
	if (account->kind == ACCOUNT_ENDED) {
		thread->ended = account->since;
		thread->outside_window = true;
	}
	if (row < ledger->unsplit.count) {
		struct unsplit *unsplit = unsplit_of(ledger, row);

		unsplit->elsewhere += unsplit->held;
		unsplit->held = 0;
	}
	settle_account(ledger, row);
}

// A scene replaces what events would have told, so it counts only in place of any.
static bool is_untouched(const struct ledger *ledger)
{
	for (unsigned type = 0; type <= EVENT_LOST; type++)
		if (ledger->uncounted_events[type] > (type == EVENT_WINDOW_OPEN))
			return false;
	return true;
}

static void take_scene(struct ledger *ledger)
{
	unsigned knows = ledger->books.knows;

	for (unsigned id = 0; id < ledger->books.cpu_limit; id++) {
		if (cpuset_has(&ledger->books.cpus, id)) {
			ledger->cpus[id].tid = TID_IDLE;
			ledger->cpus[id].turn = (struct open_turn){ 0 };
		}
	}
	take_items(ledger);
	ledger->books.knows |= knows;
	for (unsigned id = 0; id < ledger->books.cpu_limit; id++)
		if (cpuset_has(&ledger->books.cpus, id))
			settle_cpu(ledger, &ledger->cpus[id]);
	vector_each (row, &ledger->scene.rows)
		settle_thread(ledger, *row);
	// Only now, or joining its queue would throttle a thread that the scene has waiting.
	take_throttles(ledger);
}

void scene_open_window(struct ledger *ledger)
{
	bool counts = ledger->scene.items.count && is_untouched(ledger);

	if (counts)
		take_scene(ledger);
	window_open(ledger, ledger->now);
	vector_each (event, &ledger->scene.items)
		if (counts && event->scene.item == SCENE_PHASE)
			phases_mark(ledger, row_numbered(ledger, value_of(event)), MARKER_ENTER,
				    event->scene.text);
	scene_release(ledger);
}

void scene_release(struct ledger *ledger)
{
	free(ledger->scene.items.items);
	free(ledger->scene.rows.items);
	ledger->scene = (struct scene){ 0 };
}
