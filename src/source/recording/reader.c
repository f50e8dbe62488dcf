// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/recording/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "source/isolate.h"
#include "source/recording/block.h"
#include "source/recording/decoder.h"

// An event can take no bytes at all, even unpacked. For the limit on unpacking it takes these.
#define EVENT_WEIGHT 8
#define LARGE_FILE (512 << 10)

struct reader {
	struct source *source;
	const char *name;
	struct block_reader blocks;
	struct schema schema;
	struct decoder *decoder;
	size_t fact_count, warning_count; // that the file has added
};

static bool is_among(const char *key, const char *const *keys)
{
	while (*keys && strcmp(*keys, key) != 0)
		keys++;
	return *keys;
}

static bool take_fact(struct reader *reader, struct payload_cursor *record, bool is_text)
{
	static const char *const about_this_file[] = { FACT_FORMAT_VERSION, FACT_WRITTEN_BY,
						       FACT_COMPLETE, NULL };
	// Later stages count on these being text.
	static const char *const texts[] = { FACT_FORMAT, FACT_KERNEL,         FACT_ARCHITECTURE,
					     FACT_CLOCK,  FACT_STATE_ENCODING, FACT_TARGET,
					     NULL };
	struct payload_text name = payload_take_text(record), text = { "" };
	AUTO_FREE char *stored_key = xasprintf("%.*s", name.length, name.bytes);
	const char *key = strcmp(stored_key, FACT_FORMAT) ? stored_key : FACT_RECORDED_FROM;
	int64_t number = 0;

	if (is_text)
		text = payload_take_text(record);
	else
		number = payload_take_u64(record);
	if (record->bad || (!is_text && is_among(stored_key, texts)))
		return false;
	if (is_among(key, about_this_file))
		return true;
	if (!source_fact(reader->source, key) && ++reader->fact_count > NOTE_LIMIT)
		return false;
	if (is_text)
		source_set_text(reader->source, key, "%.*s", text.length, text.bytes);
	else
		source_set_number(reader->source, key, number);
	return true;
}

static bool take_warning(struct reader *reader, struct payload_cursor *record)
{
	struct payload_text text = payload_take_text(record);

	if (record->bad || ++reader->warning_count > NOTE_LIMIT)
		return false;
	source_warn(reader->source, "%.*s", text.length, text.bytes);
	return true;
}

static bool take_header_record(struct reader *reader, uint32_t type, struct payload_cursor *record)
{
	if (type == RECORD_WRITER) {
		struct payload_text writer = payload_take_text(record);

		source_set_text(reader->source, FACT_WRITTEN_BY, "%.*s", writer.length,
				writer.bytes);
	}
	return type != RECORD_EVENT_TYPE || schema_take(&reader->schema, record);
}

static bool take_note_record(struct reader *reader, uint32_t type, struct payload_cursor *record)
{
	if (type == RECORD_TEXT_FACT || type == RECORD_NUMBER_FACT)
		return take_fact(reader, record, type == RECORD_TEXT_FACT);
	if (type == RECORD_KNOWLEDGE) {
		unsigned knows = payload_take_u32(record);

		if (!record->bad)
			reader->source->knows = knows;
	}
	return type != RECORD_WARNING || take_warning(reader, record);
}

static bool take_event_record(struct reader *reader, uint32_t type, struct payload_cursor *record)
{
	if (type == RECORD_STRING)
		return decoder_take_string(reader->decoder, record);
	if (type != RECORD_EVENTS)
		return true;

	struct payload_cursor start = *record;
	uint32_t count = payload_take_u32(&start);

	return input_count_unpacked(reader->blocks.input,
				    EVENT_WEIGHT * MIN(count, BLOCK_EVENT_LIMIT)) &&
	       decoder_take_events(reader->decoder, record);
}

// Each skips the records that it does not know. False means that one breaks the format's rules.
static bool (*const record_takers[])(struct reader *, uint32_t, struct payload_cursor *) = {
	[BLOCK_HEADER] = take_header_record,
	[BLOCK_NOTES] = take_note_record,
	[BLOCK_EVENTS] = take_event_record,
};

// Returns a block_result, or fails if the input does.
static int take_block(struct reader *reader, uint32_t *type, struct error *error)
{
	bool is_first = reader->blocks.next_offset == FILE_HEADER_SIZE;
	int result = block_read(&reader->blocks, type, error);

	if (result != BLOCK_WHOLE)
		return result;
	if (is_first != (*type == BLOCK_HEADER))
		return BLOCK_DAMAGED;
	if (*type >= ARRAY_SIZE(record_takers) || !record_takers[*type])
		return BLOCK_WHOLE;
	if (!input_count_unpacked(reader->blocks.input, reader->blocks.unpacked_size))
		return input_check_unpacked(reader->blocks.input, error);

	struct payload_cursor payload = block_unpack(&reader->blocks), record;

	decoder_begin_block(reader->decoder);
	while (payload.left) {
		uint32_t record_type = payload_take_record(&payload, &record);

		if (!record_takers[*type](reader, record_type, &record) || record.bad)
			return input_check_unpacked(reader->blocks.input, error) ?: BLOCK_DAMAGED;
	}
	return payload.bad ? BLOCK_DAMAGED : BLOCK_WHOLE;
}

static int read_header(struct reader *reader, struct error *error)
{
	unsigned major, minor;
	uint32_t type;
	int result = block_read_file_header(&reader->blocks, &major, &minor, error);

	if (result == BLOCK_WHOLE) {
		if (major != RECORDING_MAJOR)
			return fail(
				error, ENOTSUP,
				"%s is a recording in format %u.%u, and this alltime reads only "
				"format %u: use a newer alltime",
				reader->name, major, minor, RECORDING_MAJOR);
		source_set_text(reader->source, FACT_FORMAT_VERSION, "%u.%u", major, minor);
		result = take_block(reader, &type, error);
	}
	if (result <= BLOCK_WHOLE)
		return result;
	return fail(error, EBADMSG, "%s is a recording, but %s, so nothing in it can be read",
		    reader->name,
		    result == BLOCK_DAMAGED ? "its header is damaged"
					    : "it ends inside its header");
}

static void warn_of_early_end(struct reader *reader, enum block_result result)
{
	static const char *const causes[] = {
		[BLOCK_ABSENT] = "has no end marker: it is still being written, its recorder was "
				 "killed, or it was cut",
		[BLOCK_CUT] =
			"ends inside a block: it was cut, or its recorder could not finish it",
		[BLOCK_DAMAGED] = "has a damaged block",
	};

	source_warn(reader->source,
		    "The recording %s. Only what comes before byte %" PRIu64 " was read.",
		    causes[result], reader->blocks.offset);
}

static int check_end(struct reader *reader, struct error *error)
{
	char extra;
	ssize_t got = input_read(reader->blocks.input, &extra, 1, error);

	source_set_text(reader->source, FACT_COMPLETE, "yes");
	if (got > 0)
		source_warn(reader->source,
			    "The recording ends at byte %" PRIu64 ". What follows it was not read.",
			    reader->blocks.next_offset);
	return MIN(got, 0);
}

static int read_blocks(struct reader *reader, struct error *error)
{
	struct source *source = reader->source;
	int result = BLOCK_WHOLE;
	uint32_t type = BLOCK_HEADER;

	source_set_text(source, FACT_COMPLETE, "no");
	while (result == BLOCK_WHOLE && type != BLOCK_END && !source->status)
		result = take_block(reader, &type, error);
	if (source->status || result < 0)
		return source->status ? source->status : result;
	if (decoder_skipped(reader->decoder))
		source_warn(
			source,
			"Events of types that only a newer alltime knows were left out: %" PRIu64
			".",
			decoder_skipped(reader->decoder));
	if (result == BLOCK_WHOLE)
		return check_end(reader, error);
	warn_of_early_end(reader, result);
	return 0;
}

static int read_recording(struct input *input, const struct read_options *options UNUSED,
			  struct source *source, struct error *error)
{
	struct reader reader = { .source = source, .name = input->name, .blocks.input = input };

	reader.decoder = decoder_create(&reader.schema, source);

	int status = read_header(&reader, error);

	if (!status)
		status = read_blocks(&reader, error);
	decoder_destroy(reader.decoder);
	block_reader_release(&reader.blocks);
	return status;
}

static int read_recording_beside(struct input *input, const struct read_options *options,
				 struct source *source, struct error *error)
{
	return read_beside(LARGE_FILE, read_recording, input, options, source, error);
}

// A file that was cut inside the magic is ours too, so that the message can say so.
static bool recognise_recording(const struct input *input)
{
	return input->head_size &&
	       !memcmp(input->head, RECORDING_MAGIC, MIN(input->head_size, RECORDING_MAGIC_SIZE));
}

const struct format recording_format = {
	.name = "alltime",
	.recognise = recognise_recording,
	.read = read_recording_beside,
};
