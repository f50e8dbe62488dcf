// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/processes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text_file.h"
#include "symbols/files.h"
#include "symbols/jit.h"
#include "symbols/reader.h"
#include "symbols/store.h"

struct mapping {
	uint64_t start, end, offset;
	struct file *file; // NULL for anonymous memory
	unsigned misses;   // the checks in a row that did not find it in the process
};

struct process {
	UT_hash_handle hh;
	pid_t pid, parent;
	bool is_whole; // we have all its mappings, and not only the recent ones
	bool is_followed, lost_leader, is_gone;
	bool was_missed;                 // by the last tidying
	int root;                        // borrowed, or -1
	VECTOR(struct mapping) mappings; // a later one covers an earlier
	size_t check_at;                 // that many mappings; 0 until its first tidying
	struct jit_map jit;
};

struct symbols {
	struct symbols_options options;
	struct store store;
	struct process *processes;
	unsigned exits;
	size_t jit_bytes;
	bool has_jit_names; // the current stack does
	uint64_t rested_by; // when we will have spent as long without files as waiting for them
};

#define EXITS_PER_SWEEP 256
#define MAPPINGS_PER_CHECK 16
// Events pile up while we wait for files, and there is no end to how many slow ones there can be.
#define DELAY_LIMIT (15 * NS_PER_S)

struct symbols *symbols_create(const struct symbols_options *options)
{
	struct symbols *symbols = xcalloc(1, sizeof(*symbols));

	symbols->options = *options;
	symbols->store.sandbox =
		(struct sandbox){ reader_serve, .shares_cpu = options->recorded_by };
	if (!options->recorded_by)
		sandbox_start(&symbols->store.sandbox);
	return symbols;
}

uint64_t symbols_cpu_time(const struct symbols *symbols)
{
	return symbols->store.sandbox.cpu_time;
}

static struct process *find_process(const struct symbols *symbols, pid_t pid)
{
	struct process *process;

	HASH_FIND_INT(symbols->processes, &pid, process);
	return process;
}

static struct process *find_or_add_process(struct symbols *symbols, pid_t pid)
{
	struct process *process = find_process(symbols, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		process->root = -1;
		process->is_whole = symbols->options.recorded_by;
		process->is_followed = symbols->options.follows_everyone;
		HASH_ADD_INT(symbols->processes, pid, process);
	}
	return process;
}

// One that has exited keeps the root that it, or its parent, was last seen with.
static void update_root(struct symbols *symbols, struct process *process)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/root", process->pid);
	int root = store_keep_folder(&symbols->store, open(path, O_PATH | O_CLOEXEC));

	if (root >= 0)
		process->root = root;
}

static void open_jit_map(struct symbols *symbols, struct process *process)
{
	if (process->jit.own_pid)
		return;
	update_root(symbols, process);
	process->jit.shared_bytes = &symbols->jit_bytes;
	jit_map_open(&process->jit, process->pid,
		     store_keep_folder(&symbols->store, handle_within(process->root, "/tmp")));
}

static struct sighting sighting_of(struct symbols *symbols, struct process *process,
				   const struct mapping *mapping)
{
	update_root(symbols, process);
	return (struct sighting){ process->pid, process->root, mapping->start, mapping->end };
}

// A stack comes when its block ends, which may be the last thing that a container does.
static void secure(struct symbols *symbols, struct process *process, const struct mapping *mapping)
{
	if (!mapping->file) {
		open_jit_map(symbols, process);
	} else if (!mapping->file->is_secured && !mapping->file->is_read) {
		struct sighting where = sighting_of(symbols, process, mapping);

		store_secure(&symbols->store, mapping->file, &where);
	}
}

static void add_mapping(struct symbols *symbols, struct process *process,
			const struct code_mapping *mapping)
{
	size_t kept = 0;

	// A compiler makes the same pages executable again and again.
	vector_each (old, &process->mappings)
		if (old->start < mapping->start || old->end > mapping->end)
			process->mappings.items[kept++] = *old;
	process->mappings.count = kept;

	struct file *file = store_file(&symbols->store, mapping);

	if (file && store_retire_if_rewritten(&symbols->store, file, process->root))
		file = store_file(&symbols->store, mapping);
	*vector_add(&process->mappings) = (struct mapping){
		mapping->start,
		mapping->end,
		mapping->offset,
		file,
	};
	if (process->is_followed)
		secure(symbols, process, &process->mappings.items[kept]);
}

typedef void mapping_consumer(struct symbols *symbols, struct process *process,
			      const struct code_mapping *mapping);

static bool read_maps(struct symbols *symbols, struct process *process, pid_t pid,
		      mapping_consumer *consume)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);
	AUTO_FREE char *text = read_text_file(path);

	if (!text || !*text)
		return false;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct code_mapping mapping = { 0 };
		unsigned major, minor;
		char access[5];
		int end = 0;

		// NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &mapping.start, &mapping.end, access, &mapping.offset, &major, &minor,
			   &mapping.inode, &end) != 7 ||
		    access[2] != 'x')
			continue;
		mapping.device = makedev(major, minor);
		mapping.path = line + end;
		consume(symbols, process, &mapping);
	}
	return true;
}

static void make_whole(struct symbols *symbols, struct process *process)
{
	if (process->is_whole)
		return;
	process->is_whole = true;
	update_root(symbols, process);
	// A child that has gone without an exec had what its parent has.
	if (!read_maps(symbols, process, process->pid, add_mapping) && process->parent)
		read_maps(symbols, process, process->parent, add_mapping);
}

void symbols_preload(struct symbols *symbols, pid_t pid)
{
	struct process *process = find_or_add_process(symbols, pid);

	process->is_followed = true;
	make_whole(symbols, process);
}

static void drop_process(struct symbols *symbols, pid_t pid)
{
	struct process *process = find_process(symbols, pid);

	if (!process)
		return;
	HASH_DEL(symbols->processes, process);
	jit_map_release(&process->jit);
	free(process->mappings.items);
	free(process);
}

// Its other threads may live on, so it goes only once it has been gone for a whole sweep.
void symbols_exit(struct symbols *symbols, pid_t pid)
{
	struct process *process = find_process(symbols, pid), *next;

	if (process)
		process->lost_leader = true;
	if (++symbols->exits % EXITS_PER_SWEEP)
		return;
	HASH_ITER (hh, symbols->processes, process, next) {
		if (process->is_gone)
			drop_process(symbols, process->pid);
		else if (process->lost_leader)
			process->is_gone =
				symbols->options.recorded_by || getpgid(process->pid) < 0;
	}
}

// Not by the inode: on a stacked file system, /proc and perf may give different ones.
static void confirm_mapping(UNUSED struct symbols *symbols, struct process *process,
			    const struct code_mapping *found)
{
	vector_each (mapping, &process->mappings)
		if (mapping->start < found->end && found->start < mapping->end &&
		    (!mapping->file ||
		     mapping->start - mapping->offset == found->start - found->offset))
			mapping->misses = 0;
}

// Nothing tells of an munmap. We ask only a process that keeps mapping, as asking can delay it. A
// stack from before the first miss may still be on its way.
static void drop_unmapped(struct symbols *symbols, struct process *process)
{
	size_t count = process->mappings.count, kept = 0;
	bool has_doubt = false;

	if (!process->check_at || count < process->check_at) {
		process->check_at = MIN(process->check_at ?: SIZE_MAX, count + MAPPINGS_PER_CHECK);
		return;
	}
	vector_each (mapping, &process->mappings)
		mapping->misses++;

	bool was_read = read_maps(symbols, process, process->pid, confirm_mapping);

	vector_each (mapping, &process->mappings) {
		mapping->misses -= !was_read;
		has_doubt |= mapping->misses == 1;
		if (mapping->misses < 2)
			process->mappings.items[kept++] = *mapping;
	}
	process->mappings.count = kept;
	process->check_at = kept + (has_doubt ? 0 : MAPPINGS_PER_CHECK);
}

// We may hear of a process after its exit, and then never of its end.
void symbols_tidy(struct symbols *symbols)
{
	struct process *process, *next;

	HASH_ITER (hh, symbols->processes, process, next) {
		bool is_missed = getpgid(process->pid) < 0;

		if (is_missed && process->was_missed) {
			drop_process(symbols, process->pid);
			continue;
		}
		process->was_missed = is_missed;
		drop_unmapped(symbols, process);
		store_use_folder(&symbols->store, process->root);
		if (process->jit.own_pid)
			store_use_folder(&symbols->store, process->jit.folder);
		vector_each (mapping, &process->mappings)
			if (mapping->file)
				mapping->file->unused_sweeps = 0;
	}
	store_sweep(&symbols->store);
}

void symbols_fork(struct symbols *symbols, pid_t parent, pid_t child)
{
	drop_process(symbols, child);

	const struct process *elder = find_or_add_process(symbols, parent);
	struct process *process = find_or_add_process(symbols, child);

	process->parent = parent;
	process->is_whole = elder->is_whole;
	process->is_followed = elder->is_followed;
	process->root = elder->root;
	vector_each (mapping, &elder->mappings)
		*vector_add(&process->mappings) = *mapping;
}

void symbols_exec(struct symbols *symbols, pid_t pid)
{
	struct process *process = find_or_add_process(symbols, pid);

	process->is_whole = true;
	process->lost_leader = process->is_gone = false;
	process->mappings.count = 0;
	jit_map_release(&process->jit);
}

void symbols_map(struct symbols *symbols, pid_t pid, const struct code_mapping *mapping)
{
	add_mapping(symbols, find_or_add_process(symbols, pid), mapping);
}

void symbols_forget_processes(struct symbols *symbols)
{
	while (symbols->processes)
		drop_process(symbols, symbols->processes->pid);
}

static void read_file(struct symbols *symbols, struct process *process,
		      const struct mapping *mapping)
{
	if (symbols->options.find_build_id && !mapping->file->build_id) {
		const char *id = symbols->options.find_build_id(symbols->options.context,
								mapping->file->path);

		mapping->file->build_id = id ? xstrdup(id) : NULL;
	}
	if (symbols->options.recorded_by) {
		store_read_recorded(&symbols->store, mapping->file, symbols->options.recorded_by);
		return;
	}

	struct sighting where = sighting_of(symbols, process, mapping);

	store_read(&symbols->store, mapping->file, &where);
}

static const struct stretch *find_stretch(const struct mapping *mapping, uint64_t address,
					  bool may_ask)
{
	struct image *image = mapping->file ? mapping->file->image : NULL;

	if (!image || !image_address(image, address - mapping->start + mapping->offset, &address))
		return NULL;
	return image_recall(image, address) ?: may_ask ? image_look_up(image, address) : NULL;
}

static const struct stretch *read_stretch(struct symbols *symbols, struct process *process,
					  const struct mapping *mapping, uint64_t address)
{
	struct file *file = mapping->file;
	const struct stretch *stretch = NULL;

	// Only by asking do we learn that the sandbox's child was killed.
	for (int attempt = 0; file && !stretch && attempt < 2; attempt++) {
		if (file->image && image_take_loss(file->image)) {
			file->is_read = false;
			file->tried_for = 0;
		}
		if (!file->is_read && file->tried_for != process->pid)
			read_file(symbols, process, mapping);
		stretch = find_stretch(mapping, address, true);
	}
	return stretch;
}

// Once for a stack, as its earlier frames point into the map.
static void refresh_jit_map(struct symbols *symbols, struct process *process)
{
	if (symbols->options.recorded_by || symbols->has_jit_names)
		return;
	symbols->has_jit_names = true;
	open_jit_map(symbols, process);
	jit_map_refresh(&process->jit);
}

static bool describe(struct symbols *symbols, struct process *process,
		     const struct mapping *mapping, uint64_t address, struct place *place)
{
	const struct stretch *stretch = find_stretch(mapping, address, false);
	const struct file *file = mapping->file;

	if (!stretch) {
		uint64_t start = monotonic_ns();

		if (!symbols->options.recorded_by && symbols->rested_by > start + DELAY_LIMIT)
			return false;
		stretch = read_stretch(symbols, process, mapping, address);
		if (!stretch)
			refresh_jit_map(symbols, process);
		symbols->rested_by = MAX(symbols->rested_by, start) + 2 * (monotonic_ns() - start);
	}

	const char *name = stretch ? stretch->function : jit_map_find(&process->jit, address);

	*place = (struct place){
		.rules = stretch ? stretch->rules : NULL,
		.frame = { name
				   ?: file ? file->label
					   : FRAME_UNKNOWN,
			   file ? file->path : "" },
	};
	return true;
}

void symbols_begin_stack(struct symbols *symbols)
{
	symbols->has_jit_names = false;
}

bool symbols_locate(struct symbols *symbols, pid_t pid, uint64_t address, struct place *place)
{
	struct process *process = find_or_add_process(symbols, pid);

	make_whole(symbols, process);
	for (size_t i = process->mappings.count; i--;) {
		const struct mapping *mapping = &process->mappings.items[i];

		if (address >= mapping->start && address < mapping->end)
			return describe(symbols, process, mapping, address, place);
	}
	return false;
}

void symbols_destroy(struct symbols *symbols)
{
	if (!symbols)
		return;
	symbols_forget_processes(symbols);
	store_release(&symbols->store);
	free(symbols);
}

struct user_frame symbols_name(struct symbols *symbols, pid_t pid, uint64_t address)
{
	struct place place;

	symbols_begin_stack(symbols);
	return symbols_locate(symbols, pid, address, &place)
		       ? place.frame
		       : (struct user_frame){ FRAME_TRUNCATED, "" };
}
