#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Compressed files, archives and folders, and what is not a trace at all.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LAB=$ROOT/tests/data/lab/b-yes-6.1

need_libarchive() {
	grep -q 'define HAVE_LIBARCHIVE' "$BUILD/src/config.h" || skip 'built without libarchive'
}

books() {
	query .rows threads "$1"
}

# Sets $expected to the books of the file that it writes.
make_trace() {
	zstd -qdc "$LAB/tracefs.txt.zst" >"$1"
	expected=$(books "$1")
}

# The trace among what archives usually hold.
make_bundle() {
	mkdir -p bundle/logs __MACOSX/bundle
	make_trace bundle/trace.txt
	head -n 40 bundle/trace.txt >bundle/README.md
	cp bundle/trace.txt __MACOSX/bundle/trace.txt
	printf '\0\5\26\7' >bundle/._trace.txt
	cp "$LAB/truth.txt" bundle/a-note.txt
	seq 1000 | gzip >bundle/logs/kern.log.gz
	touch bundle/empty
}

test_what_is_no_trace_is_refused_with_a_command() {
	touch empty
	head -c 5000 "$BUILD/alltime" >junk
	mkdir folder
	for case in 'empty:is empty' 'folder:holds no trace' 'junk:is not a trace'; do
		run 1 alltime threads "${case%:*}"
		has "$err" "${case/:/ }"
		has "$err" 'alltime record'
	done
	run 1 alltime threads -
	has "$err" 'stdin is empty'
}

test_a_build_without_libarchive_says_so() {
	! grep -q 'define HAVE_LIBARCHIVE' "$BUILD/src/config.h" || skip 'built with libarchive'
	run 1 alltime threads "$LAB/tracefs.txt.zst"
	has "$err" 'built without libarchive'
}

test_each_packing_gives_the_same_books() {
	need_libarchive
	make_trace t
	gzip -k t && xz -k t && zstd -q t
	zip -q t.zip t && zip -q0 stored.zip t && zip -q - - <t | cat >piped.zip
	tar cf t.tar t && tar cf posix.tar --format=posix t && tar czf t.tgz t.zip
	{ head -n 100 t | gzip && tail -n +101 t | gzip && head -c 512 /dev/zero; } >joined.gz
	for file in t.* {stored,piped}.zip posix.tar joined.gz; do
		same "$(books "$file")" "$expected"
		same "$(books - < <(cat "$file"))" "$expected"
	done
}

# A large file is read by a second process, and a pipe is not.
test_a_large_recording_reads_the_same_from_a_pipe() {
	"$BUILD/tests/sim/simulate" --switches 200000 --threads 300 --loss 5000 large.data
	head -c 700000 large.data >cut.data
	for file in large.data cut.data; do
		for view in latency cpus info; do
			alltime $view --json $file >direct
			dd if=$file status=none | alltime $view --json - | sed "s/stdin/$file/" | cmp - direct
		done
	done
	has "$(<direct)" 'ends inside a block'
}

test_every_format_can_be_packed() {
	need_libarchive
	"$BUILD/tests/sim/simulate" --switches 1000 own.data
	for name in perf.data trace-v6.dat; do
		zstd -qdc "$LAB/$name.zst" >"$name"
	done
	seq 100000 >after.txt
	for file in own.data perf.data trace-v6.dat; do
		expected=$(books "$file" 2>err) || { has "$(<err)" 'built without' && continue; }
		tar c "$file" after.txt | zstd -q >packed
		same "$(books - <packed)" "$expected"
		lacks "$(alltime threads packed)" Warning
	done
}

test_the_trace_is_found_in_a_folder() {
	make_bundle
	mkfifo bundle/pipe
	ln -s .. bundle/loop
	same "$(books .)" "$expected"
	has "$(alltime info .)" 'file ./bundle/trace.txt'
}

test_the_trace_is_found_in_an_archive() {
	need_libarchive
	make_bundle
	zip -qr all.zip __MACOSX bundle
	tar cf all.tar --sort=name __MACOSX bundle
	for file in all.zip all.tar; do
		same "$(books "$file")" "$expected"
		lacks "$(alltime threads "$file")" Warning
	done
}

test_several_traces_are_listed() {
	need_libarchive
	mkdir two
	make_trace two/before.txt
	gzip <two/before.txt >two/after.gz
	tar cf two.tar two
	for place in two two.tar; do
		run 1 alltime threads "$place"
		same "$out" ''
		has "$err" 'holds several traces'
		has "$err" two/before.txt
		has "$err" two/after.gz
	done
}

test_an_archive_without_a_trace_is_refused() {
	need_libarchive
	seq 10 >a && seq 10 >b
	tar cf notes.tar a b
	run 1 alltime threads notes.tar
	has "$err" 'notes.tar holds no trace'
	gzip </dev/null >nothing.gz
	run 1 alltime threads nothing.gz
	has "$err" 'is empty'
}

test_a_cut_archive_gives_what_is_whole() {
	need_libarchive
	zstd -qdc "$ROOT/tests/data/lab/d-softirq-6.1/tracefs.txt.zst" >t
	gzip -k t && xz -k t && zstd -q t && zip -q t.zip t && tar cf t.tar t
	all=$(query '[.rows[].switches] | add' cpus t)
	for file in t.*; do
		size=$(stat -c %s "$file") before=0
		for percent in 0 1 20 40 60 80; do
			head -c $((size * percent / 100 + 7)) "$file" >part
			if alltime cpus --json part >json 2>err; then
				has "$(<json)" 'part is cut short or damaged'
				switches=$(jq '[.rows[].switches] | add' json)
				((switches >= before && switches < all))
				before=$switches
			else
				same "$? $before" '1 0'
				has "$(<err)" part
			fi
		done
		((before > all / 3))
	done
}

test_a_bad_checksum_is_refused() {
	need_libarchive
	make_trace t
	zip -q0 t.zip t
	LC_ALL=C sed -i '0,/next_prio=120/s//next_prio=121/' t.zip
	gzip -k t && zstd -q t
	for case in t.gz:6 t.zst:2; do
		dd if=/dev/zero of="${case%:*}" bs=1 count=2 seek=$(($(stat -c %s "${case%:*}") - ${case#*:})) \
			conv=notrunc status=none
	done
	for file in t.*; do
		run 1 alltime threads "$file"
		has "$err" 'Any part of it may be wrong'
	done
}

test_a_scrambled_bzip2_block_is_refused() {
	need_libarchive
	command -v bzip2 >/dev/null || skip 'needs bzip2'
	zstd -dc "$ROOT/tests/data/lab/c-pthreads-6.1/tracefs.txt.zst" | bzip2 >t.bz2
	# The first block's checksum.
	printf 'UUUU' | dd of=t.bz2 bs=1 seek=10 conv=notrunc status=none
	run 1 alltime threads t.bz2
	has "$err" 'Any part of it may be wrong'
}

test_an_encrypted_member_is_named() {
	need_libarchive
	make_trace t
	zip -qP secret t.zip t
	run 1 alltime threads t.zip
	has "$err" 't.zip/t is encrypted'
}

test_nesting_has_a_limit() {
	need_libarchive
	make_trace 0
	for layer in {1..9}; do
		tar cf "$layer" $((layer - 1))
	done
	same "$(books 8)" "$expected"
	run 1 alltime threads 9
	has "$err" 'more than 8 layers'
}

test_temporary_data_needs_a_folder_with_room() {
	need_libarchive
	TMPDIR=$PWD/absent run 1 alltime threads "$LAB/ctf.tar.zst"
	has "$err" "cannot keep temporary data in $PWD/absent"

	mkdir small
	unshare -rm mount -t tmpfs none small 2>/dev/null || skip 'cannot mount a small file system'
	TMPDIR=small run 1 unshare -rm sh -c 'mount -t tmpfs -o size=200k none small && exec "$@"' \
		- alltime threads "$LAB/ctf.tar.zst"
	has "$err" 'set TMPDIR to a folder with more room'
}

test_member_names_cannot_leave_the_temporary_folder() {
	need_libarchive
	mkdir -p deep/tmp outside
	tar xf "$LAB/ctf.tar.zst"
	ln -s "$PWD/outside" link
	for prefix in ../../outside "$PWD/outside" link; do
		tar cPf odd.tar --transform "s|^ctf/kernel|$prefix|" link ctf/kernel/[cm]* 2>/dev/null
		TMPDIR=deep/tmp alltime threads odd.tar >report 2>&1 || has "$(<report)" 'built without'
		same "$(find outside deep/tmp -mindepth 1)" ''
	done
}

test_temporary_files_do_not_outlive_us() {
	need_libarchive
	mkdir tmp
	mkfifo pipe
	set -m # or a job in the background would ignore SIGINT
	for signal in INT TERM KILL; do
		TMPDIR=tmp alltime threads - <pipe &
		exec 3>pipe
		zstd -qdc "$ROOT/tests/data/lab/d-softirq-6.1/ctf.tar.zst" | head -c 500000 >&3 || true
		until [[ $(find tmp -type f) ]]; do sleep 0.01; done
		same "$(stat -c %a tmp/*)" 700
		kill -"$signal" -- -$!
		wait $! || true
		exec 3>&-
		until rmdir tmp 2>/dev/null; do sleep 0.01; done
		mkdir tmp
	done
}

run_cases
