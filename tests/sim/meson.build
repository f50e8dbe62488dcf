# SPDX-License-Identifier: GPL-2.0-or-later
simulator = declare_dependency(
  link_with: static_library('simulator',
    'interrupts.c', 'lives.c', 'scheduler.c', 'sim.c', 'tracer.c', 'truth.c',
    include_directories: test_includes, dependencies: core),
  include_directories: test_includes,
  dependencies: core,
)

simulate = executable('simulate', 'main.c', dependencies: simulator)

test('sim-truth', find_program('truth.sh'),
  protocol: 'tap', env: test_environment, depends: [alltime, simulate])
rings = executable('rings', 'rings.c', dependencies: simulator)
test('sim-rings', find_program('rings.sh'),
  protocol: 'tap', env: test_environment, depends: [alltime, rings])
test('sim-merge', executable('test-sim-merge', 'merge.c', dependencies: harness), timeout: 240)
