// SPDX-License-Identifier: GPL-2.0-or-later
// This program as a recording's, whose inode is not known. Its build id is the bytes 1 to 20.
#include "base/cleanup.h"
#include "harness.h"
#include "raw/scene.h"
#include "source/perf/user_frames.h"

#define PID 100
#define BUILD_ID_SIZE 20

DEFINE_CLEANUP(struct symbols *, symbols_destroy)

static struct perf_record record_of(uint32_t type, const struct bytes *body)
{
	return (struct perf_record){ type, .body = { body->all.items, body->all.count } };
}

static void map_code(struct symbols *symbols, const char *path, uintptr_t address)
{
	CLEANUP(bytes_release) struct bytes body = { HOST_IS_BIG_ENDIAN };
	AUTO_FCLOSE FILE *maps = fopen("/proc/self/maps", "r");
	AUTO_FREE char *line = NULL;
	uint64_t start, end, offset;
	size_t capacity = 0;

	ck_assert_ptr_nonnull(maps);
	do {
		char *rest;

		ck_assert_int_gt(getline(&line, &capacity, maps), 0);
		start = strtoull(line, &rest, 16);
		end = strtoull(rest + 1, &rest, 16);
		offset = strtoull(rest + strlen(" r-xp"), NULL, 16);
	} while (end <= address);
	put_number(&body, PID, sizeof(uint32_t));
	put_number(&body, PID, sizeof(uint32_t));
	put_number(&body, start, sizeof(start));
	put_number(&body, end - start, sizeof(end));
	put_number(&body, offset, sizeof(offset));
	put_string(&body, path);

	struct perf_record record = record_of(PERF_RECORD_MMAP, &body);

	user_frames_note(symbols, &record);
}

static void tell_build_id(struct perf_header *header, const char *path, unsigned first_byte)
{
	CLEANUP(bytes_release) struct bytes body = { HOST_IS_BIG_ENDIAN };

	put_number(&body, PID, sizeof(uint32_t));
	for (unsigned i = 0; i < BUILD_ID_SIZE; i++)
		put_number(&body, first_byte + i, 1);
	put_number(&body, 0, sizeof(uint32_t));
	put_string(&body, path);

	struct perf_record record = record_of(RECORD_BUILD_ID, &body);

	ck_assert(perf_header_read_record(header, &record));
}

START_TEST(a_build_id_after_its_mapping_counts)
{
	AUTO_FREE char *path = realpath("/proc/self/exe", NULL);
	uintptr_t address = (uintptr_t)test_suite;
	CLEANUP(perf_header_release) struct perf_header header = { 0 };
	CLEANUP(symbols_destroy_cleanup)
	struct symbols *symbols = user_frames_create(&(struct input){ 0 }, &header);

	map_code(symbols, path, address);
	tell_build_id(&header, path, _i);
	ck_assert_str_eq(symbols_name(symbols, PID, address).name,
			 _i == 1 ? "test_suite" : "[test-perf-builds]");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("perf's build ids");
	TCase *cases = tcase_create("builds");

	tcase_set_timeout(cases, 60);
	tcase_add_loop_test(cases, a_build_id_after_its_mapping_counts, 1, 3);
	suite_add_tcase(suite, cases);
	return suite;
}
