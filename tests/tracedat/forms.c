// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "harness.h"
#include "source/tracedat/host_clock.h"
#include "tracedat/forge.h"

#define TYPE_BIT(type) BIT((type)-TYPE_SWITCH)
#define IPIS (TYPE_BIT(TYPE_IPI_ENTRY) | TYPE_BIT(TYPE_IPI_EXIT))
#define KIND_COUNT 4

static struct dat_form form_numbered(unsigned number)
{
	static const char *const compressions[KIND_COUNT] = { NULL, "zstd", "zlib", "none" };

	return (struct dat_form){ machine_numbered(number / KIND_COUNT + number),
				  compressions[number % KIND_COUNT],
				  { { "", "mono" } } };
}

static struct outcome *read_form(const struct dat_form *form)
{
	BYTES(file, form->machine);

	forge_tracedat(&file, form);
	return read_bytes(&file, SIZE_MAX);
}

#define READ(name, form) CLEANUP(outcome_release) struct outcome *(name) = read_form(form)

START_TEST(every_machine_and_version)
{
	struct dat_form form = form_numbered(_i % KIND_COUNT);

	form.machine = machine_numbered(_i / KIND_COUNT);

	READ(outcome, &form);

	check_whole_scene(outcome);
	ck_assert_str_eq(source_fact(&outcome->source, FACT_KERNEL)->text, "4.4.100");
	ck_assert_str_eq(source_fact(&outcome->source, FACT_ARCHITECTURE)->text, "ppc");
	ck_assert_str_eq(source_fact(&outcome->source, FACT_CLOCK)->text, "mono");
}
END_TEST

START_TEST(an_event_in_two_buffers_counts_once)
{
	struct dat_form form = form_numbered(_i);

	form.buffers[0].left_out = IPIS;
	form.buffers[1] = (struct forged_buffer){ "second", "mono", TYPE_BIT(TYPE_WAKING) };

	READ(outcome, &form);

	check_whole_scene(outcome);
}
END_TEST

START_TEST(a_loss_in_a_buffer_that_we_do_not_need_is_none)
{
	struct dat_form form = form_numbered(_i);

	form.buffers[0].loss_to = 1000;
	form.buffers[1] = (struct forged_buffer){ "second", "mono" };

	READ(outcome, &form);

	check_whole_scene(outcome);
}
END_TEST

START_TEST(a_gap_in_one_buffer_hides_the_other)
{
	struct dat_form form = form_numbered(_i);

	form.buffers[0] = (struct forged_buffer){ "", "mono", IPIS, 1000, 2000 };
	form.buffers[1] = (struct forged_buffer){ "second", "mono", ~IPIS };

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 0), SCENE_LENGTH - 500);
	ck_assert_uint_eq(outcome->gaps[1], 1);
}
END_TEST

START_TEST(a_buffer_on_another_clock_is_left_out)
{
	struct dat_form form = form_numbered(_i);

	form.buffers[0] = (struct forged_buffer){ "", "counter", ~IPIS };
	form.buffers[1] = (struct forged_buffer){ "second", "boot", IPIS };

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 0), SCENE_LENGTH * 3 / 5);
	ck_assert(has_warning(outcome, "'main' is left out"));
	ck_assert_str_eq(source_fact(&outcome->source, FACT_CLOCK)->text, "boot");
}
END_TEST

START_TEST(clocks_that_are_not_time_are_refused)
{
	static const char *const clocks[] = { "counter", "uptime", "x86-tsc" };
	struct dat_form form = form_numbered(_i % 2);

	form.buffers[0].clock = clocks[_i / 2];

	READ(outcome, &form);

	ck_assert_int_lt(outcome->result, 0);
	ck_assert_ptr_nonnull(strstr(outcome->error.text, clocks[_i / 2]));
	ck_assert_uint_eq(outcome->events.count, 0);
}
END_TEST

START_TEST(cycles_and_dates_are_converted)
{
	struct dat_form form = form_numbered(_i);

	form.buffers[0].clock = "x86-tsc";
	form.counts_half_ns = true;
	form.date = "0x100";

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 256 * NS_PER_US), SCENE_LENGTH);
}
END_TEST

// Each CPU has the same number of samples.
static void put_time_shift(struct bytes *out, bool is_estimated, size_t count,
			   const struct clock_sample *samples, bool has_fractions)
{
	put_number(out, 77, sizeof(uint64_t));
	put_number(out, is_estimated, sizeof(uint32_t));
	put_number(out, SCENE_CPUS, sizeof(uint32_t));
	for (const struct clock_sample *own = samples; own < samples + SCENE_CPUS * count;
	     own += count) {
		put_number(out, count, sizeof(uint32_t));
		for (size_t i = 0; i < count; i++)
			put_number(out, own[i].guest_time, sizeof(uint64_t));
		for (size_t i = 0; i < count; i++)
			put_number(out, own[i].offset, sizeof(uint64_t));
		for (size_t i = 0; i < count; i++)
			put_number(out, own[i].ratio, sizeof(uint64_t));
	}
	for (size_t i = 0; has_fractions && i < SCENE_CPUS * count; i++)
		put_number(out, samples[i].fraction_bits, sizeof(uint64_t));
}

static uint64_t clock_with_own_offsets(unsigned cpu, uint64_t clock)
{
	return cpu ? clock + 70000 : clock - 500;
}

START_TEST(kvm_gives_each_cpu_its_offset)
{
	static const struct clock_sample samples[] = { { 0, 500, 1 }, { 0, -70000, 1 } };
	struct dat_form form = form_numbered(_i);
	BYTES(option, form.machine);

	put_time_shift(&option, false, 1, samples, _i & 2);
	form.time_shift = &option;
	form.guest_clock = clock_with_own_offsets;
	form.counts_half_ns = true;

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 0), SCENE_LENGTH);
}
END_TEST

// As kvm_read_l1_tsc() has it.
static uint64_t scaled_clock(UNUSED unsigned cpu, uint64_t clock)
{
	return clock * 3 / 2 + 9000;
}

START_TEST(a_scaled_tsc_gives_true_lengths)
{
	const struct clock_sample sample = { 0, -9000, UINT64_C(3) << 47, 48 };
	struct dat_form form = form_numbered(_i);
	BYTES(option, form.machine);

	put_time_shift(&option, false, 1, (struct clock_sample[]){ sample, sample }, true);
	form.time_shift = &option;
	form.guest_clock = scaled_clock;
	form.counts_half_ns = true;

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 0), SCENE_LENGTH);
}
END_TEST

START_TEST(an_estimate_is_interpolated_and_holds_for_all_cpus)
{
	static const struct clock_sample samples[] = {
		{ 3000, 70, 1 }, { 1000, 50, 1 }, { 4000, 170, 1 },
		{ 1000, 55, 1 }, { 3000, 61, 1 }, { 4000, 199, 1 },
	};
	static const uint64_t times[][2] = {
		{ 1000, 1050 }, { 2000, 2060 }, { 3000, 3070 }, { 3500, 3620 }, { 5000, 5270 }
	};
	CLEANUP(host_clock_release) struct host_clock clock = { 0 };
	BYTES(option, (struct machine){ HOST_IS_BIG_ENDIAN });

	put_time_shift(&option, true, 3, samples, true);
	ck_assert(host_clock_read(&clock, (struct cursor){ option.all.items, option.all.count }));
	for (unsigned cpu = 0; cpu <= SCENE_CPUS; cpu++)
		for (size_t i = 0; i < ARRAY_SIZE(times); i++)
			ck_assert_uint_eq(host_clock_time(&clock, cpu, times[i][0]), times[i][1]);
}
END_TEST

// A ratio without its fraction, a ratio of 0, and a table that is cut.
START_TEST(an_unusable_time_shift_is_reported)
{
	const uint64_t ratios[] = { UINT64_C(3) << 47, 0, 1 };
	const struct clock_sample sample = { 0, 500, ratios[_i] };
	struct dat_form form = form_numbered(_i);
	BYTES(option, form.machine);

	put_time_shift(&option, false, 1, (struct clock_sample[]){ sample, sample }, false);
	option.all.count -= _i == 2;
	form.time_shift = &option;

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 0), SCENE_LENGTH);
	ck_assert(has_warning(outcome, "stay on the guest's clock"));
}
END_TEST

START_TEST(the_unpacked_size_has_a_limit)
{
	struct dat_form form = form_numbered(1);

	form.empty_chunks = 16;

	READ(outcome, &form);

	ck_assert_int_eq(outcome->result, -EFBIG);
	ck_assert_ptr_nonnull(strstr(outcome->error.text, "unpacks to more than 256 MiB"));
}
END_TEST

// At the start or in the middle, with its count in the page or only in the statistics.
START_TEST(instances_have_a_limit)
{
	struct dat_form form = form_numbered(0);

	form.empty_instances = 255 + _i;

	READ(outcome, &form);

	ck_assert_int_eq(outcome->result, _i ? -EFBIG : 0);
	ck_assert(!_i || strstr(outcome->error.text, "limit of 256 instances"));
}
END_TEST

START_TEST(missed_events_are_counted)
{
	struct dat_form form = form_numbered(_i);
	size_t from = _i & 4 ? 1000 : 0;

	form.buffers[0] = (struct forged_buffer){ "", "mono", 0, from, from + 1000, _i & 8 };

	READ(outcome, &form);

	ck_assert_uint_eq(check_events(outcome, 0), SCENE_LENGTH - 500);
	ck_assert_uint_eq(outcome->lost, 500);
	ck_assert_uint_eq(outcome->gaps[1], 1);
	if (from)
		ck_assert_uint_eq(outcome->gaps[0], 0);
}
END_TEST

START_TEST(a_cut_gives_what_is_whole)
{
	struct dat_form form = form_numbered(_i);
	bool can_be_found = !form.compression || strcmp(form.compression, "none") != 0;
	size_t most = 0;
	BYTES(file, form.machine);

	forge_tracedat(&file, &form);
	for (size_t size = 11; size < file.all.count; size += MIN(size, file.all.count / 41)) {
		OUTCOME(outcome, &file, size);

		if (outcome->result) {
			ck_assert_uint_eq(most, 0);
			ck_assert(strstr(outcome->error.text, "cut off") ||
				  has_warning(outcome, "cut off"));
			continue;
		}
		ck_assert_uint_ge(check_events(outcome, 0), most);
		most = outcome->events.count;
		ck_assert(has_warning(outcome, "is cut off at byte"));
		ck_assert(!has_warning(outcome, "damaged"));
		ck_assert_uint_eq(outcome->gaps[0], most < SCENE_LENGTH / 2);
		ck_assert_uint_eq(outcome->gaps[1], most < SCENE_LENGTH);
	}
	ck_assert(!can_be_found || most > SCENE_LENGTH * 3 / 4);
}
END_TEST

START_TEST(a_bad_page_costs_only_itself)
{
	struct dat_form form = form_numbered(_i);
	BYTES(file, form.machine);
	size_t data = forge_tracedat(&file, &form);

	// The first page's length, or the start of the first chunk.
	memset(file.all.items + data + (_i == 1 || _i == 2 ? 12 : 8), 0x07, 8);

	OUTCOME(outcome, &file, SIZE_MAX);

	ck_assert_uint_ge(check_events(outcome, 0), SCENE_LENGTH - 200);
	ck_assert_uint_lt(outcome->events.count, SCENE_LENGTH);
	ck_assert(has_warning(outcome, "pages of CPU 0 are left out"));
	ck_assert_uint_eq(outcome->gaps[0], 1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("trace.dat");
	TCase *cases = tcase_create("forms");

	tcase_set_timeout(cases, 60);
	tcase_add_loop_test(cases, every_machine_and_version, 0, MACHINE_COUNT * KIND_COUNT);
	tcase_add_loop_test(cases, an_event_in_two_buffers_counts_once, 0, KIND_COUNT);
	tcase_add_loop_test(cases, a_loss_in_a_buffer_that_we_do_not_need_is_none, 0, 2);
	tcase_add_loop_test(cases, a_gap_in_one_buffer_hides_the_other, 0, 2);
	tcase_add_loop_test(cases, a_buffer_on_another_clock_is_left_out, 0, 2);
	tcase_add_loop_test(cases, clocks_that_are_not_time_are_refused, 0, 6);
	tcase_add_loop_test(cases, cycles_and_dates_are_converted, 0, 2);
	tcase_add_loop_test(cases, kvm_gives_each_cpu_its_offset, 0, KIND_COUNT);
	tcase_add_loop_test(cases, a_scaled_tsc_gives_true_lengths, 0, 2);
	tcase_add_test(cases, an_estimate_is_interpolated_and_holds_for_all_cpus);
	tcase_add_loop_test(cases, an_unusable_time_shift_is_reported, 0, 3);
	tcase_add_test(cases, the_unpacked_size_has_a_limit);
	tcase_add_loop_test(cases, instances_have_a_limit, 0, 2);
	tcase_add_loop_test(cases, missed_events_are_counted, 0, 16);
	tcase_add_loop_test(cases, a_cut_gives_what_is_whole, 0, KIND_COUNT);
	tcase_add_loop_test(cases, a_bad_page_costs_only_itself, 0, KIND_COUNT);
	suite_add_tcase(suite, cases);
	return suite;
}
