// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text_file.h"
#include "symbols/files.h"

#define LOOK_PERIOD (10 * NS_PER_MS)
#define LINE_LIMIT 4096
#define FILE_LIMIT (128 << 20)
#define SHARED_LIMIT (512 << 20) // no map is read further once they add up to this
#define SYMBOL_LIMIT (1 << 20)
#define REST_FACTOR 10 // a large map is sorted anew at each look, so we look less often

// A process's start and a file's times are each kept in ticks.
#define CLOCK_SLACK (20 * NS_PER_MS)
#define START_FIELD 22

// The last number in a line of /proc/PID/status, or -1.
static long last_number(const char *status, const char *label)
{
	const char *line = status ? strstr(status, label) : NULL;
	const char *last = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return last ? strtol(last, NULL, 10) : -1;
}

// UINT64_MAX if the process has gone.
static uint64_t start_of(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/stat", pid);
	AUTO_FREE char *stat = read_text_file(path);
	const char *at = stat ? strrchr(stat, ')') : NULL; // which ends the second field

	for (int field = 2; at && field < START_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK)) : UINT64_MAX;
}

// The last of its user ids owns the files that it makes, and the last of its pids is the one it
// sees.
static void read_identity(struct jit_map *map)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", map->pid);
	AUTO_FREE char *status = read_text_file(path);
	long user = last_number(status, "\nUid:"), own_pid = last_number(status, "\nNSpid:");

	if (user < 0 || start_of(map->pid) != map->started)
		return;
	map->user = user;
	map->own_pid = own_pid > 0 ? own_pid : map->pid;
}

void jit_map_open(struct jit_map *map, pid_t pid, int folder)
{
	map->pid = map->own_pid = pid;
	map->started = start_of(pid);
	map->folder = map->started == UINT64_MAX ? -1 : folder;
	read_identity(map);
}

// Nobody removes these files, and pids come round again.
static bool is_stale(const struct jit_map *map, const struct stat *status)
{
	uint64_t started = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + map->started;
	// Some file systems keep only whole seconds.
	uint64_t fraction = (uint64_t)status->st_mtim.tv_nsec ?: NS_PER_S;

	return status->st_mtim.tv_sec < 0 ||
	       (uint64_t)status->st_mtim.tv_sec * NS_PER_S + fraction + CLOCK_SLACK < started;
}

// Anyone may create the file, or link it to one that only we can read. Agents write it as root.
static bool is_trusted(struct jit_map *map, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || status->st_nlink != 1 || is_stale(map, status))
		return false;
	if (status->st_uid && status->st_uid != map->user)
		read_identity(map); // it may have changed its user since
	return !status->st_uid || status->st_uid == map->user;
}

// Code that is freed is overwritten, so of two lines that overlap the later one wins.
static void drop_overwritten(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	size_t kept = 0;

	symbol_table_sort(table);
	vector_each (symbol, &table->symbols) {
		struct symbol *last = kept ? &symbols[kept - 1] : NULL;

		if (!last || symbol->address - last->address >= last->size) {
			symbols[kept++] = *symbol;
		} else if (symbol->rank > last->rank) {
			free(last->demangled);
			*last = *symbol;
		} else {
			free(symbol->demangled);
		}
	}
	table->symbols.count = table->sorted_count = kept;
}

void jit_map_read(struct jit_map *map, FILE *file)
{
	char line[LINE_LIMIT];

	if (fseeko(file, map->read_up_to, SEEK_SET))
		return;
	// A line without its end is still being written.
	for (bool is_whole = true; map->read_up_to < FILE_LIMIT &&
				   map->table.symbols.count < SYMBOL_LIMIT &&
				   fgets(line, sizeof(line), file) && !feof(file);) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
		bool starts_line = is_whole;

		is_whole = ftello(file) - map->read_up_to < LINE_LIMIT - 1 || strchr(line, '\n');
		map->read_up_to = ftello(file);
		if (!starts_line || !size || *rest++ != ' ' || !strcspn(rest, "\r\n"))
			continue;
		*vector_add(&map->table.symbols) = (struct symbol){
			.address = address,
			.size = size,
			.demangled = xasprintf("%.*s", (int)strcspn(rest, "\r\n"), rest),
			.rank = map->read_up_to,
		};
	}
	if (map->table.symbols.count != map->table.sorted_count)
		drop_overwritten(&map->table);
}

static void forget_lines(struct jit_map *map)
{
	if (map->shared_bytes)
		*map->shared_bytes -= map->counted_bytes;
	symbol_table_release(&map->table);
	map->read_up_to = 0;
	map->counted_bytes = 0;
}

static void count_bytes(struct jit_map *map)
{
	size_t bytes = map->read_up_to + map->table.symbols.capacity * sizeof(struct symbol);

	if (!map->shared_bytes)
		return;
	*map->shared_bytes += bytes - map->counted_bytes;
	map->counted_bytes = bytes;
}

static void read_new_lines(struct jit_map *map)
{
	AUTO_FREE char *name = xasprintf("perf-%d.map", map->own_pid);
	AUTO_CLOSE int handle = openat(map->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || !is_trusted(map, &status))
		return;
	// A JVM writes all of it anew when it is asked for its map.
	if (status.st_ino != map->inode || status.st_size < map->read_up_to) {
		forget_lines(map);
		map->inode = status.st_ino;
	}
	if (map->shared_bytes && *map->shared_bytes >= SHARED_LIMIT)
		return;

	int fd = open_regular(handle);
	AUTO_FCLOSE FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file)
		jit_map_read(map, file);
	count_bytes(map);
}

void jit_map_refresh(struct jit_map *map)
{
	uint64_t now = monotonic_ns();

	if (now < map->next_look)
		return;
	read_new_lines(map);
	map->next_look = now + MAX(LOOK_PERIOD, REST_FACTOR * (monotonic_ns() - now));
}

const char *jit_map_find(struct jit_map *map, uint64_t address)
{
	return symbol_table_find(&map->table, address, &(struct extent){ 0 });
}

void jit_map_release(struct jit_map *map)
{
	forget_lines(map);
	*map = (struct jit_map){ 0 };
}
