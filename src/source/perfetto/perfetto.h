// SPDX-License-Identifier: GPL-2.0-or-later
// Perfetto's protobuf traces.
#pragma once

#include "source/format.h"

extern const struct format perfetto_format;

// In our own export, this sequence spells out for Perfetto what the ledger infers from the others.
// The tracing service counts its sequences from 1, and never gets this far.
#define PERFETTO_INFERRED_SEQUENCE 0x616c6c74
