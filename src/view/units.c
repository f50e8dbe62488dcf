// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/units.h"

#include <stdbool.h>
#include <string.h>

#include "base/digits.h"
#include "base/macros.h"

// Each of the four units is 1000 times the one before.
static struct figure say_scaled(uint64_t value, const char *const units[4])
{
	struct figure figure;
	uint64_t step = 1, rounded = value; // `rounded` counts steps
	unsigned exponent = 0;

	while (rounded >= 1000 && exponent < 9) {
		step *= 10;
		exponent++;
		rounded = value / step + (value % step >= step / 2);
	}

	unsigned unit = (exponent + 2) / 3;
	char *end = put_decimal(figure.text, rounded, unit * 3 - exponent);

	*end++ = ' ';
	memcpy(end, units[unit], strlen(units[unit]) + 1);
	return figure;
}

struct figure say_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return ns ? say_scaled(ns, units) : (struct figure){ "0" };
}

struct figure say_difference(int64_t ns)
{
	if (ns >= 0)
		return say_duration(ns);

	struct figure figure = { "-" };

	memcpy(figure.text + 1, say_duration(-(uint64_t)ns).text, sizeof(figure.text) - 1);
	return figure;
}

struct figure say_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB" };

	return say_scaled(bytes, units);
}

struct figure say_count(uint64_t count)
{
	struct figure figure = { 0 };
	char digits[DIGITS_LIMIT], *out = figure.text;
	size_t length = put_digits(digits, count) - digits;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return figure;
}

// Whether `part` is more than nothing, but less than one of so many `steps` of `whole`.
static bool is_sliver(uint64_t part, uint64_t whole, unsigned steps)
{
	return part && whole && part <= (whole - 1) / steps;
}

static struct figure say_percent(uint64_t part, uint64_t whole, unsigned decimals)
{
	struct figure figure = { 0 };
	unsigned steps = decimals ? 1000 : 100;

	if (!part || !whole)
		return (struct figure){ "0%" };
	if (part == whole)
		return (struct figure){ "100%" };
	if (is_sliver(part, whole, steps))
		return decimals ? (struct figure){ "<0.1%" } : (struct figure){ "<1%" };
	if (part < whole && is_sliver(whole - part, whole, steps))
		return decimals ? (struct figure){ ">99.9%" } : (struct figure){ ">99%" };

	uint64_t halves = MIN(2.0 * steps * (double)part / (double)whole, (double)INT64_MAX);

	*put_decimal(figure.text, (halves + 1) / 2, decimals) = '%';
	return figure;
}

struct figure say_share(uint64_t part, uint64_t whole)
{
	return say_percent(part, whole, 0);
}

struct figure say_fine_share(uint64_t part, uint64_t whole)
{
	return say_percent(part, whole, 1);
}

struct figure say_time(uint64_t ns)
{
	struct figure figure;

	*put_decimal(figure.text, ns / NS_PER_US, 6) = '\0';
	return figure;
}
