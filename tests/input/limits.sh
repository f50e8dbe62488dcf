#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What docs/limits.md promises: the largest machine works, and what is past a limit is refused early.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

SEEDS=$ROOT/tests/fuzz/seeds
UNPACKS='unpacks to more than 256 MiB and 2000 times its own size'

# alltime with 20 s of CPU time and 512 MiB. AddressSanitizer's own tables need more than any cap.
capped() (
	ulimit -t 20
	grep -qa __asan_init "$BUILD/alltime" || ulimit -v $((512 * 1024))
	exec alltime "$@"
)

need_libarchive() {
	grep -q 'define HAVE_LIBARCHIVE' "$BUILD/src/config.h" || skip 'built without libarchive'
}

# number SIZE VALUE: little-endian.
number() {
	local i

	for ((i = 0; i < $1; i++)); do
		printf '%b' "$(printf '\\x%02x' $(($2 >> 8 * i & 255)))"
	done
}

# multiply FILE POWER: makes it 2 to that power copies of itself.
multiply() {
	local i

	for ((i = 0; i < $2; i++)); do
		cat "$1" "$1" >twice
		mv twice "$1"
	done
}

# machine CPUS: on each, a thread with a tid from the top runs, sleeps and waits for 100 us each.
machine() {
	awk -v cpus="$1" 'BEGIN {
		print "# entries-in-buffer/entries-written: 1/1   #P:" cpus
		format = "t-%d [%03d] 1.000%d: sched_switch: prev_comm=t prev_pid=%d prev_prio=120 " \
			"prev_state=%s ==> next_comm=t next_pid=%d next_prio=120\n"
		for (step = 1; step <= 4; step++)
			for (cpu = 0; cpu < cpus; cpu++) {
				tid = 4194303 - cpu
				prev = step == 2 ? tid : 0
				if (step == 3)
					printf "t-0 [%03d] 1.000300: sched_waking: comm=t pid=%d prio=120 target_cpu=%03d\n", cpu, tid, cpu
				else
					printf format, prev, cpu, step * 100, prev, prev ? "S" : "R", tid - prev
			}
	}'
}

test_the_largest_machine() {
	local view format

	machine 8192 >trace
	same "$(capped threads --json trace | jq -c '[.warnings, (.rows | length, (map(.tid) | max),
		(map([.running_ns, .sleep_ns, .wakeup_wait_ns]) | unique))]')" \
		'[[],8192,4194303,[[100000,100000,100000]]]'
	same "$(capped cpus --json trace | jq -c '.rows | [length, (map(.cpu) | max),
		(map([.task_ns, .idle_ns]) | unique)]')" '[8192,8191,[[100000,200000]]]'
	same "$(capped threads --json --cpu 8191 trace | jq -c '.rows | map(.tid)')" '[4186112]'
	for view in summary latency 'noise --everyone' switches 'path --tid 4194303' events info; do
		# shellcheck disable=SC2086 # some have options
		run 0 capped $view trace
		lacks "$out" 'do not balance'
	done
	for format in html folded; do
		run 0 capped export --format "$format" -o export trace
	done
	run 1 capped export --format perfetto -o export trace
	has "$err" 'Perfetto opens no trace of more than 1024 CPUs'
	machine 1024 >trace
	run 0 capped export --format perfetto -o export trace
}

# Each of three CPUs is watched for 95 years, and then for 127.
test_sums_past_292_years_are_refused() {
	machine 3 | sed 's/ 1.000400:/ 3000000000.000400:/' >trace
	run 0 capped summary trace
	machine 3 | sed 's/ 1.000400:/ 4000000000.000400:/' >trace
	for view in summary cpus latency; do
		run 1 capped $view trace
		has "$err" 'limit of 292 years'
	done
	same "$(capped threads --json trace | jq -c '.rows | map(.wall_ns / 1e9 | round) | unique')" '[3999999999]'
}

test_the_largest_machine_as_a_recording() {
	"$BUILD/tests/sim/simulate" --cpus 8192 --threads 20000 --switches 50000 big.data
	same "$(capped cpus --json big.data | jq -c '[.warnings, (.rows | length)]')" '[[],8192]'
}

# overwrite FILE OFFSET VALUE: four bytes.
overwrite() {
	number 4 "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_one_cpu_more_is_refused() {
	machine 8193 >ftrace
	{ echo cpus=8193 && machine 1 | tail -n +2; } >report
	cp "$SEEDS/tracedat/storm" trace.dat
	option=$(LC_ALL=C grep -aboP '\x08\0\x04\0{3}\x02\0{3}' trace.dat | LC_ALL=C cut -d: -f1 | head -n 1)
	overwrite trace.dat $((option + 6)) 8193
	# The feature that counts them, before all else in a pipe.
	{
		head -c 16 "$SEEDS/perf/forged-1"
		number 4 80 && number 2 0 && number 2 24 && number 8 7 && number 4 8193 && number 4 8193
		tail -c +17 "$SEEDS/perf/forged-1"
	} >perf.data
	for file in ftrace report trace.dat perf.data; do
		run 1 capped threads "$file"
		has "$err" 'says that it has 8193 CPUs; alltime reads up to 8192'
	done
}

test_a_line_larger_than_memory() {
	same "$({ head -c 600M /dev/zero | tr '\0' x && echo && machine 1; } |
		capped threads --json - | jq -c '.rows | map(.running_ns)')" '[100000]'
}

# Each unpacks to 64 GiB or more.
test_endless_compressed_files() {
	need_libarchive
	head -c 16M /dev/zero | zstd -q >zeros.zst
	head -c 16M /dev/zero | tr '\0' x | zstd -q >line.zst
	multiply zeros.zst 12
	multiply line.zst 12
	zstd -q <line.zst >nested.zst
	multiply nested.zst 10
	tar cf archive.tar zeros.zst line.zst
	truncate -s 64G hole
	echo >>hole
	tar cSf sparse.tar hole
	for file in zeros.zst line.zst nested.zst archive.tar sparse.tar; do
		run 1 capped threads "$file"
		has "$err" "$file $UNPACKS"
	done
}

test_every_compression_counts_as_a_layer() {
	need_libarchive
	machine 1 >layer0
	for layer in {1..9}; do
		zstd -q <"layer$((layer - 1))" >"layer$layer"
	done
	run 0 capped threads layer8
	run 1 capped threads layer9
	has "$err" 'more than 8 layers'
}

# Each holds 16 GiB of something that its reader would pass over.
test_endless_compression_inside_a_format() {
	{ number 4 79 && number 2 0 && number 2 32768 && head -c 32760 /dev/zero; } >record
	multiply record 9
	zstd -q <record >frame
	{ number 4 81 && number 2 0 && number 2 $((8 + $(wc -c <frame))) && cat frame; } >records
	multiply records 10
	cat "$SEEDS/perf/forged-1" records >perf.data

	# A packet of 2 to the power of 42 bytes, in one that is compressed.
	printf '\x0a\x80\x80\x80\x80\x80\x80\x01' | zstd -q >frames
	head -c 16M /dev/zero | zstd -q >frame
	multiply frame 10
	cat frame >>frames
	packet 0x0a "$(($(wc -c <frames) + 6))" >start
	{ cat "$SEEDS/perfetto/plain" start && printf '\xaa' && packet 0x08 "$(wc -c <frames)" && cat frames; } >perfetto

	for file in perf.data perfetto; do
		run 1 capped threads "$file"
		has "$err" "$file $UNPACKS"
	done
}

test_too_many_files_in_an_archive() {
	need_libarchive
	machine 1 >trace
	touch README
	tar cf - --format=ustar README | head -c 512 >members
	multiply members 17
	{ head -c $((99999 * 512)) members && tar cf - trace; } >most.tar
	{ head -c $((100000 * 512)) members && tar cf - trace; } >more.tar
	run 0 capped threads most.tar
	run 1 capped threads more.tar
	has "$err" 'more.tar holds more than 100000 files'
}

# Each packet has a bundle for CPU 0, and the number of its writer.
test_too_many_writers_of_ftrace_events() {
	local writer

	cp "$SEEDS/perfetto/plain" trace
	for writer in {1000..1255}; do
		printf '\x0a\x07\x0a\x02\x08\x00\x50%b' \
			"$(printf '\\x%02x' $((writer & 127 | 128)) $((writer >> 7)))"
	done >writers
	head -c $((255 * 9)) writers >>trace
	run 0 capped threads trace
	tail -c 9 writers >>trace
	run 1 capped threads trace
	has "$err" 'from more than 256 writers'
}

test_formats_in_a_pipe_that_claim_gigabytes() {
	{
		cat "$SEEDS/perf/forged-1"
		number 4 66 && number 2 0 && number 2 16 && number 8 $((3 << 30))
	} >perf.data
	truncate -s 4G perf.data
	run 0 capped threads --json perf.data
	same "$(jq -c '.rows | map(.running_ns)' <<<"$out")" '[8000,6000,6000,6000]'
	has "$(jq .warnings <<<"$out")" damaged
}

test_an_event_broken_over_endless_lines() {
	machine 1 >whole
	{
		head -n 2 whole
		sed -n '3s/ prev_pid.*//p' whole
		head -c 50M /dev/zero | tr '\0' x | fold -w 50 && echo
		sed -n '3s/.* prev_pid/ prev_pid/p; 4,$p' whole
	} >trace
	same "$(capped cpus --json trace | jq -c '[.lost_events > 0, .rows[0].task_ns]')" '[true,0]'
}

# zlib alone cannot reach the ratio, so this has gzip around it.
test_endless_compressed_atrace() {
	{
		printf 'TRACE:\n\x78\x9c'
		head -c 320M /dev/zero | gzip -n1 | tail -c +11
	} | gzip >atrace.gz
	run 1 capped threads atrace.gz
	has "$err" "atrace.gz $UNPACKS"
}

# packet BYTE SIZE: the end of a protobuf's tag, and a size in four bytes.
packet() {
	number 1 "$1"
	number 4 $(($2 & 0x7f | ($2 >> 7 & 0x7f) << 8 | ($2 >> 14 & 0x7f) << 16 | $2 >> 21 << 24 | 0x808080))
}

run_cases
