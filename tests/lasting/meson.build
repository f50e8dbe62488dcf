# SPDX-License-Identifier: GPL-2.0-or-later
test('forgetting', executable('test-forgetting', 'churn.c', 'forgetting.c',
  dependencies: [harness, simulator],
), timeout: 300)

test('quotas', executable('test-quotas', 'quotas.c', dependencies: harness))

if have_stacks
  test('giving-back', executable('test-giving-back', 'symbols.c',
    link_args: ['-Wl,--wrap=image_create,--wrap=image_destroy,--wrap=image_address'],
    dependencies: harness,
  ), timeout: 300)
endif

stop_at = executable('stop-at', 'stop-at.c',
  include_directories: includes,
  override_options: ['b_sanitize=none'],
)

foreach name : ['killed', 'hotplug', 'churn']
  test('live-' + name, find_program('../live' / name + '.sh'),
    protocol: 'tap',
    suite: 'live',
    env: test_environment,
    depends: [alltime, floor, load, stop_at, workload],
    timeout: 600,
  )
endforeach
