// SPDX-License-Identifier: GPL-2.0-or-later
// Records go from the file through the intake, the queue and the translator to the importer.
#include "source/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "source/import/stacks.h"
#include "source/isolate.h"
#include "source/perf/chains.h"
#include "source/perf/intake.h"
#include "source/raw/mapping.h"

#define QUEUE_BUDGET (24 * 1024 * 1024)

struct perf_reader {
	struct input *input;
	bool swap;
	bool is_cut;
	struct perf_header header;
	struct plan plan;
	struct intake intake;
	struct perf_translator translator;
	struct perf_chains chains;
};

static void take_item_or_chain(void *context, const struct item *item)
{
	struct perf_reader *reader = context;

	if (item->kind >= ITEM_RECORD_PIECE)
		perf_chains_take(&reader->chains, item);
	else
		perf_translator_take(&reader->translator, item);
}

static void reader_release(struct perf_reader *reader)
{
	perf_queue_destroy(reader->intake.queue);
	import_destroy(reader->intake.importer);
	intake_release(&reader->intake);
	perf_translator_release(&reader->translator);
	perf_chains_release(&reader->chains);
	perf_header_release(&reader->header);
}

static void warn_of_end(struct perf_reader *reader, const char *name, const struct records *records)
{
	struct source *source = reader->input->source;

	if (records->end == RECORDS_DAMAGED)
		source_warn(source, "%s is damaged at byte %" PRIu64 ". The rest is left out.",
			    name, records_offset(records));
	else
		source_warn(source, "%s is cut off: its whole records end at byte %" PRIu64 ".",
			    name, records_offset(records));
	reader->is_cut = true;
}

static int read_records(struct perf_reader *reader, const char *name, int fd, uint64_t offset,
			uint64_t size, struct error *error)
{
	CLEANUP(records_release)
	struct records records = { reader->input, fd, offset, size, reader->swap };
	const struct source *source = reader->input->source;
	bool wants_stacks = import_wants_stacks(reader->intake.importer);
	struct perf_record record;
	int result;

	while ((result = records_next(&records, &record, error)) > 0) {
		result = intake_record(&reader->intake, &record, error) ?: source->status;
		if (unlikely(result))
			return result;
		if (unlikely(wants_stacks))
			perf_chains_queue(reader->intake.queue, &reader->header, &record);
		else if (record.type == PERF_RECORD_SAMPLE && !reader->swap)
			intake_samples(&reader->intake, record.rest);
	}

	// A pipe has no length, but perf ends it with the end of a round.
	bool ends_mid_round = fd < 0 && reader->intake.has_rounds && reader->intake.is_mid_round;

	if (!result && (records.end != RECORDS_WHOLE || ends_mid_round))
		warn_of_end(reader, name, &records);
	return result;
}

// perf record --threads writes data.0, data.1 and so on beside the file with the header.
static int read_folder_parts(struct perf_reader *reader, struct error *error)
{
	struct input *input = reader->input;

	for (unsigned part = 0;; part++) {
		AUTO_FREE char *path = xasprintf("%s.%u", input->path ?: "", part);
		AUTO_CLOSE int fd = input->path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
		struct stat status;

		if (fd < 0 && !part && (!input->path || errno == ENOENT))
			return fail(
				error, EINVAL,
				"%s is only the header of a recording by perf record --threads; "
				"give the folder that holds data and data.0, unpacked",
				input->name);
		if (fd < 0 && errno == ENOENT)
			return 0;
		if (fd < 0 || fstat(fd, &status))
			return fail_errno(error, "cannot open %s", path);
		input->source->bytes_total += status.st_size;
		input->known_size += status.st_size;

		int result = read_records(reader, path, fd, 0, UINT64_MAX, error);

		if (result)
			return result;
	}
}

static int read_header(struct perf_reader *reader, struct error *error)
{
	CLEANUP(mapping_close) struct mapping file = { 0 };
	int result = mapping_open(&file, reader->input, error);

	if (result)
		return result;
	file.bytes.swap = reader->swap;
	if (!perf_header_read_file(&reader->header, file.bytes))
		return import_refuse(error, TRACER_PERF, "%s is cut off or damaged in its header.",
				     reader->input->name);
	return file.fd;
}

static int read_file_form(struct perf_reader *reader, struct error *error)
{
	const struct perf_header *header = &reader->header;
	struct input *input = reader->input;
	uint64_t file_size;
	int fd = read_header(reader, error);

	if (fd < 0)
		return fd;
	file_size = input->source->bytes_total;
	if (!header->data_size) {
		source_warn(input->source,
			    "perf never finished %s: it was killed, or is still recording.",
			    input->name);
		reader->is_cut = true;
	} else if (header->lacks_features) {
		source_warn(input->source,
			    "%s is cut off at byte %" PRIu64 ", before the end of its description.",
			    input->name, file_size);
	}

	int result = read_records(reader, input->name, fd, MIN(header->data_offset, file_size),
				  header->data_size ?: UINT64_MAX, error);

	return result || !header->is_folder ? result : read_folder_parts(reader, error);
}

static int read_pipe_form(struct perf_reader *reader, struct error *error)
{
	uint8_t start[PIPE_HEADER_SIZE];
	ssize_t size = input_read(reader->input, start, sizeof(start), error);

	if (size < 0)
		return size;
	return read_records(reader, reader->input->name, -1, size, UINT64_MAX, error);
}

static int read_perf(struct input *input, const struct read_options *options, struct source *source,
		     struct error *error)
{
	struct importer *importer = import_create(source, input->name, options, error);

	if (!importer)
		return -EINVAL;

	bool wants_stacks = import_wants_stacks(importer);
	CLEANUP(reader_release)
	struct perf_reader reader = {
		.input = input,
		.swap = load_64(input->head, false) != PERF_MAGIC,
		.intake = { input, importer, &reader.header, &reader.plan,
			    wants_stacks
				    ? perf_queue_create(QUEUE_BUDGET, take_item_or_chain, &reader)
				    : perf_queue_create(QUEUE_BUDGET, perf_translator_take,
							&reader.translator) },
		.chains = { input, importer, &reader.header },
		.translator = { importer, &reader.header, &reader.plan },
	};
	struct cursor start = { input->head, input->head_size, reader.swap };

	import_set_tracer(importer, TRACER_PERF);
	cursor_64(&start);

	int result = cursor_64(&start) == PIPE_HEADER_SIZE ? read_pipe_form(&reader, error)
							   : read_file_form(&reader, error);

	result = result ?: intake_finish(&reader.intake, reader.is_cut, error);
	if (!result)
		perf_translator_finish(&reader.translator);

	uint64_t unreadable = reader.intake.malformed + reader.translator.undecoded;

	if (unreadable)
		source_warn(source, "%s is damaged: %" PRIu64 " of its records cannot be read.",
			    input->name, unreadable);
	return result ?: import_finish(importer, error);
}

static int read_perf_isolated(struct input *input, const struct read_options *options,
			      struct source *source, struct error *error)
{
	return read_isolated("libtraceevent", read_perf, input, options, source, error);
}

static bool recognise_perf(const struct input *input)
{
	return input->head_size >= sizeof(uint64_t) && (load_64(input->head, false) == PERF_MAGIC ||
							load_64(input->head, true) == PERF_MAGIC);
}

const struct format perf_format = { "perf.data", recognise_perf, read_perf_isolated };
