# SPDX-License-Identifier: GPL-2.0-or-later
# Built as distributions build, whatever our own options.
plain = ['optimization=2', 'debug=true', 'b_sanitize=none', 'b_lto=false']

blocker_libraries = []
foreach name : ['linked', 'first', 'second']
  blocker_libraries += shared_library(name, 'library.c',
    c_args: '-DINNER=inside_' + name, override_options: plain)
endforeach

blocker = executable('blocker', 'blocker.c',
  include_directories: includes,
  dependencies: [dependency('threads'), dependency('dl')],
  link_with: blocker_libraries[0],
  pie: true,
  override_options: plain,
)

foreach name, script : {
  'stacks': '../live/stacks.sh',
  'shares': 'shares.sh',
  'symbols': 'symbols.sh',
  'perf-chains': 'perf.sh',
}
  test('live-' + name, find_program(script),
    protocol: 'tap',
    suite: 'live',
    env: test_environment,
    depends: [alltime, floor, blocker, blocker_libraries],
    timeout: 300,
  )
endforeach

test('imported-stacks', find_program('imported.sh'),
  protocol: 'tap', env: test_environment, depends: [alltime, simulate], timeout: 300)

test('blocked', executable('test-blocked', 'briefs.c', 'joining.c', 'reasons.c', 'scene.c', 'sharing.c',
  dependencies: viewing), timeout: 120)

if have_stacks
  test('jit-maps', executable('test-jit-maps', 'jit.c', dependencies: harness), timeout: 120)
  test('deep-stacks', executable('test-deep-stacks', 'depth.c', dependencies: harness,
    link_args: '-Wl,--wrap=calls_function_name,--wrap=symbols_locate'), timeout: 120)
  test('sandbox', executable('test-sandbox', 'sandbox.c', dependencies: harness), timeout: 300)
  test('bad-programs', executable('test-bad-programs', 'bad_programs.c', 'made_program.c',
    dependencies: harness, link_args: '-Wl,--wrap=sandbox_call,--wrap=clock_gettime'), timeout: 300)
endif
