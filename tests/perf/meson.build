# SPDX-License-Identifier: GPL-2.0-or-later
test('perf-forms', executable('test-perf-forms', 'forms.c', 'forge.c', dependencies: scene))
test('perf-queue', executable('test-perf-queue', 'queue.c', dependencies: harness))
test('perf-recordings', find_program('recordings.sh'),
  protocol: 'tap', env: test_environment, depends: alltime, timeout: 120)

if have_stacks
  test('perf-builds', executable('test-perf-builds', 'builds.c', dependencies: scene,
    link_args: '-Wl,--build-id=0x0102030405060708090a0b0c0d0e0f1011121314'))
endif
