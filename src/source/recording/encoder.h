// SPDX-License-Identifier: GPL-2.0-or-later
// Turns events into the payload of an event block, which can be decoded on its own.
#pragma once

#include "source/recording/payload.h"
#include "source/source.h"

struct encoder;

struct encoder *encoder_create(const struct intern *strings);

// Returns how many events it took: fewer than `count` if it is now full, or if the next one is
// not valid, which may leave it full too.
size_t encoder_add(struct encoder *encoder, const struct event *events, size_t count);

bool encoder_is_empty(const struct encoder *encoder);
bool encoder_is_full(const struct encoder *encoder);

// The payload of the events that it holds, for the caller to clear. The encoder is then empty.
struct payload *encoder_finish(struct encoder *encoder);

void encoder_destroy(struct encoder *encoder);
