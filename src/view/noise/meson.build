# SPDX-License-Identifier: GPL-2.0-or-later
sources += files(
  'columns.c',
  'episodes.c',
  'findings.c',
  'label.c',
  'lacks.c',
  'limit.c',
  'noise.c',
  'pieces.c',
  'requests.c',
  'rules.c',
  'sources.c',
  'survey.c',
  'tables.c',
  'tick.c',
)
