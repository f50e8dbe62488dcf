// SPDX-License-Identifier: GPL-2.0-or-later
// Adds a CPU's pieces up by source, in order, and finds its quiet stretches.
#include "ledger/ledger.h"
#include "view/noise/state.h"

#define PIECES_KEPT (WAIT_OVERLAP_LIMIT + 64)
#define SOURCE_LIMIT 65536 // of tasks, and as many of interrupts; later ones have no cause
// Pairs of a thread and a CPU. Beyond it, only a thread's first CPU keeps totals for it alone.
#define GUEST_LIMIT 65536
#define REGULAR_GAPS_MIN 3

void sources_add_wait(struct noise_cpu *cpu, uint64_t from, uint64_t to)
{
	struct interval *waits = cpu->waits.items;
	size_t end = cpu->waits.count, first;

	// Nearly always it is the last to end.
	while (end > cpu->waits_passed && waits[end - 1].from > to)
		end--;
	for (first = end; first > cpu->waits_passed && waits[first - 1].to >= from; first--) {
		from = MIN(from, waits[first - 1].from);
		to = MAX(to, waits[first - 1].to);
	}

	size_t later = cpu->waits.count - end;

	vector_grow(&cpu->waits, first + 1 + later);
	if (later)
		memmove(cpu->waits.items + first + 1, cpu->waits.items + end,
			later * sizeof(*waits));
	cpu->waits.items[first] = (struct interval){ from, to };
	cpu->waits.count = first + 1 + later;
}

static void rhythm_add(struct rhythm *rhythm, uint64_t start)
{
	uint64_t gap = start - rhythm->last_start, slack = rhythm->candidate / 10;

	rhythm->gaps++;
	if (gap + slack >= rhythm->candidate && gap <= rhythm->candidate + slack) {
		rhythm->votes++;
		rhythm->hit_ns += gap;
		// The first gap may have been an odd one.
		if (rhythm->hits++ < 64)
			rhythm->candidate = rhythm->hit_ns / rhythm->hits;
	} else if (rhythm->votes) {
		rhythm->votes--;
	} else {
		rhythm->candidate = rhythm->hit_ns = gap;
		rhythm->votes = rhythm->hits = 1;
	}
}

uint64_t rhythm_period(const struct rhythm *rhythm)
{
	if (rhythm->hits < REGULAR_GAPS_MIN || rhythm->hits * 4 < rhythm->gaps * 3)
		return 0;
	return rhythm->hit_ns / rhythm->hits;
}

static unsigned hash_key(const struct source_key *key)
{
	const struct label *label = &key->label;
	uint64_t hash = key->row ^ (uint64_t)key->cpu << 24 ^ (uint64_t)label->name << 40;

	hash = hash * UINT64_C(0x9e3779b97f4a7c15) + label->function +
	       ((uint64_t)label->detail << 32);
	hash = hash * UINT64_C(0x9e3779b97f4a7c15) + label->origin.by +
	       ((uint64_t)label->origin.function << 32);
	return hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static struct noise_source *look_up(const struct noise *noise, const struct source_key *key)
{
	struct noise_source *source;

	HASH_FIND_BYHASHVALUE(hh, noise->sources, key, sizeof(*key), hash_key(key), source);
	return source;
}

static struct noise_source *find_source(struct noise *noise, struct source_key *key, uint32_t row)
{
	struct noise_source *source = look_up(noise, key);

	if (likely(source))
		return source;

	size_t *count =
		key->kind == SPAN_RUNNING ? &noise->task_sources : &noise->interrupt_sources;

	if (*count >= SOURCE_LIMIT) {
		noise->short_of_room |= key->label.function || key->label.origin.link;
		key->label = (struct label){ .name = key->label.name };
		source = look_up(noise, key);
		// Where threads are selected, none has to be taken out later as a CPU's program.
		if (!source && noise->by_thread) {
			key->row = ROW_NOBODY;
			source = look_up(noise, key);
		}
		if (source)
			return source;
	}
	++*count;
	source = xcalloc(1, sizeof(*source));
	source->key = *key;
	source->row = row;
	source->tid = row ? noise->books->threads.items[row].tid : TID_UNKNOWN;
	HASH_ADD_BYHASHVALUE(hh, noise->sources, key, sizeof(*key), hash_key(key), source);
	return source;
}

void source_add_origin(struct noise_source *source, const struct origin *origin, uint64_t votes)
{
	struct origin *kept = &source->origin;

	if (kept->link == origin->link && kept->by == origin->by &&
	    kept->function == origin->function && kept->kind == origin->kind) {
		source->votes += votes;
		kept->tid = kept->tid == origin->tid ? kept->tid : TID_UNKNOWN;
		kept->cpu = kept->cpu == origin->cpu ? kept->cpu : CPU_UNKNOWN;
		return;
	}
	source->has_other_wakers |= kept->link != LINK_NONE;
	if (source->votes >= votes) {
		source->votes -= votes;
	} else {
		source->votes = votes - source->votes;
		*kept = *origin;
	}
}

// The report adds namesakes up anyway, once it has taken out the CPU's program.
static bool is_in_crowd(struct noise *noise, struct noise_cpu *cpu, uint32_t row)
{
	return unlikely(noise->guest_count >= GUEST_LIMIT) &&
	       guest_of(noise, cpu, row) == &cpu->crowd;
}

static void add_occurrence(struct noise *noise, struct noise_cpu *cpu,
			   struct occurrence *occurrence)
{
	bool is_task = occurrence->kind == SPAN_RUNNING;
	uint32_t row = is_task ? occurrence->row : ROW_NOBODY;
	struct source_key key = {
		.row = is_in_crowd(noise, cpu, row) ? ROW_NOBODY : row,
		.cpu = cpu->id,
		.kind = occurrence->kind,
		.own = is_task && occurrence->flags & PIECE_PROGRAM,
		.label = occurrence->label,
	};

	key.label.origin.tid = key.label.origin.cpu = 0;
	if (is_task && !key.label.function && key.label.origin.link == LINK_WOKEN)
		key.label.origin = (struct origin){ 0 };

	struct noise_source *source = find_source(noise, &key, row);

	if (unlikely(source->row != row)) {
		source->row = ROW_NOBODY;
		source->tid = TID_UNKNOWN;
		source->rhythm = (struct rhythm){ 0 };
	}
	if (key.label.origin.link ||
	    (is_task && occurrence->label.origin.link == LINK_WOKEN && !key.label.function))
		source_add_origin(source, &occurrence->label.origin, 1);
	if (!occurrence->counted) {
		if (source->count++)
			rhythm_add(&source->rhythm, occurrence->from);
		source->rhythm.last_start = occurrence->from;
		source->entries += (occurrence->flags & PIECE_ENTERS) != 0;
	}
	source->timed |= !(occurrence->flags & PIECE_UNTIMED);
	source->ns += occurrence->ns;
	occurrence->ns_before += occurrence->ns;
	if (occurrence->ns_before >= source->longest) {
		source->longest = occurrence->ns_before;
		source->longest_at = occurrence->from;
	}
	occurrence->ns = 0;
	occurrence->counts = false;
	occurrence->counted = true;
}

struct guest *guest_of(struct noise *noise, struct noise_cpu *cpu, uint32_t row)
{
	if (noise->by_thread || row < ROW_FIRST)
		return &cpu->home;

	struct noise_thread *thread = &noise->threads.items[row];
	uint64_t bit = UINT64_C(1) << cpu->id % 64;
	struct guest *guest = NULL;

	if (thread->guest_cpus & bit) {
		if (likely(thread->guest && thread->guest->cpu == cpu->id))
			return thread->guest;
		HASH_FIND_BYHASHVALUE(hh, cpu->guests, &row, sizeof(row), row, guest);
	}
	if (!guest) {
		if (noise->guest_count >= GUEST_LIMIT && thread->guest_cpus)
			return &cpu->crowd;
		guest = xcalloc(1, sizeof(*guest));
		guest->row = row;
		guest->cpu = cpu->id;
		HASH_ADD_BYHASHVALUE(hh, cpu->guests, row, sizeof(row), row, guest);
		thread->guest_cpus |= bit;
		noise->guest_count++;
	}
	return thread->guest = guest;
}

static inline void lengthen(struct stretch *stretch, uint64_t from, uint64_t to)
{
	if (to - from > stretch->ns)
		*stretch = (struct stretch){ to - from, from };
}

// Any thread may turn out to be the CPU's main one, so each has the stretches that it shared only
// with idle time.
static inline void follow_quiet_of_all(struct noise *noise, struct noise_cpu *cpu,
				       const struct piece *piece, uint64_t from)
{
	if (piece->kind == SPAN_RUNNING) {
		struct guest *guest = guest_of(noise, cpu, piece->row);

		guest->running += piece->to - from;
		if (unlikely(guest == &cpu->crowd)) {
			uint64_t ns = noise->threads.items[piece->row].crowd_ns += piece->to - from;

			noise->most_crowd_ns = MAX(noise->most_crowd_ns, ns);
		}
		if (guest != cpu->quiet_for)
			cpu->quiet_from = cpu->vacant_from;
		cpu->quiet_for = guest;
	} else if (piece->kind != SPAN_IDLE) {
		cpu->quiet_for = NULL;
	}
	if (piece->kind == SPAN_IDLE)
		lengthen(&cpu->home.quiet, cpu->vacant_from, piece->to);
	else
		cpu->vacant_from = piece->to;
	if (cpu->quiet_for)
		lengthen(&cpu->quiet_for->quiet, cpu->quiet_from, piece->to);
}

// A stretch lasts from one time when the program wanted the CPU to another, through its sleeps.
static inline void follow_quiet_of_program(struct noise_cpu *cpu, const struct piece *piece,
					   uint64_t from, bool is_noise, uint64_t noise_from)
{
	if (piece->kind == SPAN_RUNNING && piece->flags & PIECE_PROGRAM) {
		cpu->home.running += piece->to - from;
		if (!cpu->quiet_for)
			cpu->quiet_from = from;
		cpu->quiet_for = &cpu->home;
		if (!is_noise)
			lengthen(&cpu->home.quiet, cpu->quiet_from, piece->to);
	}
	if (is_noise && cpu->quiet_for)
		lengthen(&cpu->home.quiet, cpu->quiet_from, noise_from);
	if (is_noise)
		cpu->quiet_from = piece->to;
	else if (piece->kind == SPAN_CPU_UNKNOWN)
		cpu->quiet_for = NULL;
}

// Whether a selected thread waited during the piece; and if so from when, and for how long.
static inline bool find_waiting(struct noise_cpu *cpu, uint64_t *from, uint64_t to, uint64_t *ns)
{
	const struct interval *wait = cpu->waits.items + cpu->waits_passed;
	const struct interval *end = cpu->waits.items + cpu->waits.count;
	uint64_t start = *from;

	for (; wait < end && wait->to <= start; wait++)
		cpu->waits_passed++;
	if (wait == end || wait->from > to || (wait->from == to && to > start))
		return false;
	*from = MAX(start, wait->from);
	for (*ns = 0; wait < end && wait->from < to; wait++)
		*ns += MIN(wait->to, to) - MAX(wait->from, start);
	return true;
}

static inline void add_up(struct noise *noise, struct noise_cpu *cpu, const struct piece *piece,
			  uint64_t start)
{
	struct occurrence *occurrence = &cpu->occurrences[piece->level];
	uint64_t from = start, ns = piece->to - start;
	bool counts = !piece_is_vacant(piece);

	if (unlikely(piece->kind == SPAN_CPU_UNKNOWN))
		cpu->unknown_ns += ns;
	if (!noise->by_thread) {
		follow_quiet_of_all(noise, cpu, piece, start);
	} else {
		if (counts && (piece->kind == SPAN_RUNNING || !(piece->flags & PIECE_PROGRAM)))
			counts = cpu->waits.count && find_waiting(cpu, &from, piece->to, &ns);
		follow_quiet_of_program(cpu, piece, start, counts, from);
	}
	if (piece->flags & PIECE_BEGINS) {
		if (occurrence->counts)
			add_occurrence(noise, cpu, occurrence);
		occurrence->flags = piece->flags;
		occurrence->counted = false;
		occurrence->ns_before = 0;
	}
	if (!counts) {
		// A later piece may know the cause better.
		if (occurrence->counts && !piece_is_vacant(piece))
			occurrence->label = piece->label;
		return;
	}
	if (!occurrence->counts && !occurrence->counted)
		occurrence->from = from;
	occurrence->counts = true;
	occurrence->ns += ns;
	occurrence->row = piece->row;
	occurrence->kind = piece->kind;
	occurrence->label = piece->label;
}

static void add_up_to(struct noise *noise, struct noise_cpu *cpu, size_t end)
{
	for (size_t i = cpu->added_up; noise->threads.count > CACHED_ROWS && i < end; i++)
		__builtin_prefetch(&noise->threads.items[cpu->pieces.items[i].row].guest_cpus);
	if (cpu->selected)
		for (size_t i = cpu->added_up; i < end; i++)
			add_up(noise, cpu, &cpu->pieces.items[i], piece_from(cpu, i));
	cpu->added_up = MAX(cpu->added_up, end);

	uint64_t passed = piece_from(cpu, cpu->added_up);

	while (cpu->waits_passed < cpu->waits.count &&
	       cpu->waits.items[cpu->waits_passed].to <= passed)
		cpu->waits_passed++;
	if (!cpu->waits_passed)
		return;
	cpu->waits.count -= cpu->waits_passed;
	memmove(cpu->waits.items, cpu->waits.items + cpu->waits_passed,
		cpu->waits.count * sizeof(*cpu->waits.items));
	cpu->waits_passed = 0;
}

// A thread that has ended, and has had too little of the CPU, can no longer be its program.
static void drop_guests(struct noise *noise, struct noise_cpu *cpu)
{
	const struct books *books = noise->books;
	uint64_t counted_to = piece_from(cpu, cpu->added_up);
	struct guest *guest, *next;

	if (HASH_COUNT(cpu->guests) <= cpu->guests_kept + cpu->guests_kept / 16 ||
	    counted_to < books->from)
		return;
	HASH_ITER (hh, cpu->guests, guest, next) {
		if (books->threads.items[guest->row].ended >= counted_to ||
		    guest == cpu->quiet_for ||
		    guest->running >= (counted_to - books->from) / MAIN_SHARE_MIN)
			continue;
		noise->threads.items[guest->row].guest = NULL;
		HASH_DEL(cpu->guests, guest); // NOLINT(clang-analyzer-unix.Malloc)
		free(guest->worst.items);
		free(guest);
	}
	cpu->guests_kept = HASH_COUNT(cpu->guests);
}

void sources_make_room(struct noise *noise, struct noise_cpu *cpu)
{
	size_t dropped = cpu->pieces.count - PIECES_KEPT;

	add_up_to(noise, cpu, dropped);
	drop_guests(noise, cpu);
	cpu->start = cpu->pieces.items[dropped - 1].to;
	memmove(cpu->pieces.items, cpu->pieces.items + dropped, PIECES_KEPT * sizeof(struct piece));
	cpu->pieces.count = PIECES_KEPT;
	cpu->added_up -= dropped;
}

void sources_end_period(struct noise *noise, struct noise_cpu *cpu)
{
	add_up_to(noise, cpu, cpu->pieces.count);
	for (unsigned level = 0; level < LEVEL_COUNT; level++)
		if (cpu->occurrences[level].counts)
			add_occurrence(noise, cpu, &cpu->occurrences[level]);
}
