// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/image.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <search.h>

#include "base/cleanup.h"
#include "symbols/files.h"
#include "symbols/reader.h"

#define DEBUG_FOLDER "/usr/lib/debug"
// The CPU time that a file may take. Each look-up earns back many times what a sound one costs.
#define CREDIT_LIMIT ((int64_t)(5 * NS_PER_S))
#define CREDIT_PER_LOOK_UP ((int64_t)NS_PER_MS)
#define STRETCH_BYTES_LIMIT (64 << 20)

struct image {
	struct sandbox *sandbox;
	unsigned loaded_after; // that many of the sandbox's children had ended
	bool is_loaded, is_bad;
	int64_t credit;
	VECTOR(struct segment) segments;
	void *stretches; // a tree; no two overlap
	size_t stretch_bytes;
};

struct image *image_create(struct sandbox *sandbox)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->sandbox = sandbox;
	image->credit = CREDIT_LIMIT;
	return image;
}

static bool is_in_sandbox(const struct image *image)
{
	return image->is_loaded && image->loaded_after == image->sandbox->ended;
}

static bool ask(struct image *image, struct request request, int fd, void *reply, size_t size)
{
	if (!is_in_sandbox(image))
		return false;
	request.program = (uintptr_t)image;

	int status =
		sandbox_call(image->sandbox, &(struct sandbox_call){ &request, sizeof(request), fd,
								     reply, size, &image->credit });

	image->is_bad |= status == -EPROTO || image->credit <= 0;
	return !status;
}

static void unload(struct image *image)
{
	image->credit += CREDIT_LIMIT; // even a bad one must go without ending the child
	ask(image, (struct request){ REQUEST_CLOSE }, -1, &(char){ 0 }, 0);
	image->credit -= CREDIT_LIMIT;
	image->is_loaded = false;
}

static bool try_debug_file(struct image *image, int root, char *owned_path)
{
	AUTO_FREE char *path = owned_path;
	AUTO_CLOSE int fd = open_within(root, path);
	uint8_t matches;

	return fd >= 0 &&
	       ask(image, (struct request){ REQUEST_ADD_DEBUG_FILE }, fd, &matches,
		   sizeof(matches)) &&
	       matches;
}

// Where gdb looks. libdwfl's own search would ask debuginfod servers too.
static bool find_debug_file(struct image *image, const struct outline *outline, int root,
			    const char *path)
{
	const char *id = outline->build_id, *link = outline->debug_link;
	AUTO_FREE char *copy = xstrdup(path);
	const char *folder = dirname(copy);

	// Each is a bare name. A path could lead to any file that we may read.
	if (strlen(id) > 2 && !strchr(id, '/') &&
	    try_debug_file(image, root,
			   xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2)))
		return true;
	return *link && !strchr(link, '/') &&
	       (try_debug_file(image, root, xasprintf("%s/.debug/%s", folder, link)) ||
		try_debug_file(image, root, xasprintf(DEBUG_FOLDER "%s/%s", folder, link)) ||
		try_debug_file(image, root, xasprintf("%s/%s", folder, link)));
}

// Older versions of perf pad a short id.
static bool is_build(const struct outline *outline, const char *id)
{
	return *outline->build_id && !strncmp(outline->build_id, id, strlen(outline->build_id));
}

bool image_load(struct image *image, int fd, int root, const char *path, const char *build_id)
{
	AUTO_CLOSE int file = fd;
	struct outline outline;

	image->is_loaded = !image->is_bad;
	image->loaded_after = image->sandbox->ended;
	if (!ask(image, (struct request){ REQUEST_OPEN }, file, &outline, sizeof(outline)))
		return false;
	outline.build_id[sizeof(outline.build_id) - 1] = '\0';
	outline.debug_link[sizeof(outline.debug_link) - 1] = '\0';
	if (!outline.segment_count || (build_id && !is_build(&outline, build_id))) {
		unload(image);
		return false;
	}
	image->segments.count = 0;
	for (size_t i = 0; i < MIN(outline.segment_count, SEGMENT_LIMIT); i++)
		*vector_add(&image->segments) = outline.segments[i];
	if (file >= 0 && !find_debug_file(image, &outline, root, path)) {
		// A container seldom has debug files, though its host may.
		AUTO_CLOSE int our_root = open("/", O_PATH | O_CLOEXEC);

		find_debug_file(image, &outline, our_root, path);
	}
	return true;
}

bool image_take_loss(struct image *image)
{
	if (!image->is_loaded || is_in_sandbox(image))
		return false;
	image->is_loaded = false;
	return !image->is_bad;
}

bool image_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	vector_each (segment, &image->segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

// Those that overlap are equal.
static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return (a->first > b->last) - (a->last < b->first);
}

static const struct stretch *find_overlap(const struct image *image, uint64_t first, uint64_t last)
{
	struct stretch **found =
		tfind(&(struct stretch){ first, last }, &image->stretches, compare_stretches);

	return found ? *found : NULL;
}

const struct stretch *image_recall(const struct image *image, uint64_t address)
{
	return find_overlap(image, address, address);
}

static bool has_whole_rules(const struct finding *finding)
{
	const struct rules *rules = (const struct rules *)finding->bytes;

	return rules->operation_count <= OPERATION_LIMIT &&
	       finding->rules_size ==
		       sizeof(*rules) + rules->operation_count * sizeof(struct operation);
}

static const struct stretch *keep(struct image *image, uint64_t address,
				  const struct finding *finding)
{
	size_t rules_size = has_whole_rules(finding) ? finding->rules_size : 0;
	size_t length = strnlen(finding->bytes + rules_size, NAME_LIMIT);
	size_t size = sizeof(struct stretch) + rules_size + length + 1;
	struct stretch *stretch = xcalloc(1, size);
	char *bytes = memcpy(stretch + 1, finding->bytes, rules_size + length);

	*stretch = (struct stretch){ MIN(address, finding->extent.first),
				     MAX(address, finding->extent.last),
				     length ? bytes + rules_size : NULL,
				     rules_size ? (struct rules *)bytes : NULL };
	for (const struct stretch *other;
	     (other = find_overlap(image, stretch->first, stretch->last));) {
		if (other->first > address)
			stretch->last = other->first - 1;
		else
			stretch->first = other->last + 1;
	}
	if (!tsearch(stretch, &image->stretches, compare_stretches))
		out_of_memory();
	image->stretch_bytes += size;
	return stretch;
}

const struct stretch *image_look_up(struct image *image, uint64_t address)
{
	struct request request = { REQUEST_LOOK_UP, .address = address };
	struct finding finding;

	image->credit = MIN(image->credit + CREDIT_PER_LOOK_UP, CREDIT_LIMIT);
	return !image->is_bad && ask(image, request, -1, &finding, sizeof(finding))
		       ? keep(image, address, &finding)
		       : NULL;
}

void image_trim(struct image *image)
{
	if (image->stretch_bytes < STRETCH_BYTES_LIMIT)
		return;
	tdestroy(TAKE(image->stretches), free);
	image->stretch_bytes = 0;
}

void image_destroy(struct image *image)
{
	if (!image)
		return;
	unload(image);
	tdestroy(image->stretches, free);
	free(image->segments.items);
	free(image);
}
