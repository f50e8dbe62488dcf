// SPDX-License-Identifier: GPL-2.0-or-later
// Ties what was seen to the setting that cures it. Advice never asks for what is set already.
#pragma once

#include "view/noise/survey.h"

#define HELD_MIN (20 * NS_PER_MS) // a kworker's visit holds the tick for a moment too

// The rows that a rule took.
struct evidence {
	const struct noise_rule *rule;
	const struct survey *survey;
	struct cpuset cpus;
	uint64_t count, ns;
	VECTOR(const struct noise_source *) sources; // the largest first
};

// A source goes to the first rule that takes it, by a test or by globs for its function or name.
struct noise_rule {
	const char *id, *subject;
	const char *functions, *names;
	bool (*takes)(const struct survey *survey, const struct noise_source *source);
	const char *(*advise)(const struct evidence *evidence); // NULL for no finding
	const char *advice;
	bool names_sender;
};

// NULL if none takes it.
const struct noise_rule *noise_rule_for(const struct survey *survey,
					const struct noise_source *source);
