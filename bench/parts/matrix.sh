# shellcheck shell=bash disable=SC2154 # run and recorders.sh set the variables
# SPDX-License-Identifier: GPL-2.0-or-later
# Every view and export on every format, as a multiple of the time that `threads` takes there.

matrix_views=(threads summary cpus latency noise switches blocked profile path diff events info)
matrix_exports=(html perfetto folded sqlite)
matrix_formats=(recording perf.data trace.dat ctf perfetto ftrace perf-script report babeltrace)

# Hundreds of threads that talk through sockets, forks, and TCP with its softirqs, all at once.
# shellcheck disable=SC2016 # for that shell
mixed_load=(sh -c '"$0" network 75000 "$1" "$2" & "$0" forks 7500 "$2" "$2" &
	perf bench sched messaging -g 8 -l 750; wait' "$load" "$first_cpu" "$last_cpu")

make_large_inputs() {
	local events=(sched:sched_{switch,waking,wakeup_new,migrate_task,process_{fork,exit}}
		irq:{softirq,irq_handler}_{entry,exit})
	mkdir large
	under record "${mixed_load[@]}" >/dev/null
	mv alltime.data large/recording
	quietly perf record -a -m 16M -o large/perf.data "${events[@]/#/--event=}" -- "${mixed_load[@]}" >/dev/null
	quietly perf script -i large/perf.data >large/perf-script
	quietly perf data convert -i large/perf.data --to-ctf large/ctf >/dev/null
	quietly babeltrace2 --clock-seconds large/ctf >large/babeltrace
	EVENTS=${events[*]} quietly "$here/with-ftrace" -s "${mixed_load[@]}" >/dev/null
	mv trace.txt large/ftrace
	mv trace.dat large/trace.dat
	quietly trace-cmd report -i large/trace.dat >large/report
}

# One short run in a guest, as each tracer saw it.
make_small_inputs() {
	local lab=$here/../tests/data/lab/d-softirq-6.1
	mkdir -p small/ctf
	cp "$here/../examples/server.data" small/recording
	cp "$lab/trace-v7.dat" small/trace.dat
	tar -C small/ctf -xf "$lab/ctf.tar.zst"
	zstd -dc "$lab/perf.data.zst" >small/perf.data
	zstd -dc "$lab/tracefs.txt.zst" >small/ftrace
	zstd -dc "$lab/perf-script.txt.zst" >small/perf-script
	zstd -dc "$lab/trace-cmd-report.txt.zst" >small/report
	zstd -dc "$lab/babeltrace2.txt.zst" >small/babeltrace
}

matrix_line() {
	printf '  %-16s' "$1"
	printf ' %11s' "${@:2}"
	echo
}

# time_column FILE: `path` and `diff` follow the thread that ran longest; `diff` reads it twice.
time_column() {
	local file=$1 series=matrix.${1/\//.} view format tid
	tid=$("$alltime" threads --json "$file" | jq -e '.rows | max_by(.running_ns) | .tid')
	for view in "${matrix_views[@]}"; do
		case $view in
		path) timed "$series.$view" "$alltime" path --tid "$tid" "$file" ;;
		diff) timed "$series.$view" "$alltime" diff --tid "$tid" "$file" "$file" ;;
		*) timed "$series.$view" "$alltime" "$view" "$file" ;;
		esac
	done
	for format in "${matrix_exports[@]}"; do
		timed "$series.export $format" "$alltime" export --format "$format" -o - "$file"
	done
}

print_matrix() {
	local size=$1 row format cells=() times=()
	section "The speed matrix, $size inputs: each time over that of threads; * is above 3x"
	matrix_line '' "${matrix_formats[@]}"
	for format in "${matrix_formats[@]}"; do
		cells+=("$(switches "$size/$format")")
		times+=("$(amount "$(median "matrix.$size.$format.threads.ms")" ms)")
	done
	matrix_line "switches in it" "${cells[@]}"
	matrix_line threads "${times[@]}"
	for row in "${matrix_views[@]:1}" "${matrix_exports[@]/#/export }"; do
		cells=()
		for format in "${matrix_formats[@]}"; do
			cells+=("$(awk -v time="$(median "matrix.$size.$format.$row.ms")" \
				-v base="$(median "matrix.$size.$format.threads.ms")" \
				'BEGIN { printf "%s%.1fx", (time > 3 * base ? "*" : ""), time / base }')")
		done
		matrix_line "$row" "${cells[@]}"
	done
}

make_small_inputs
make_large_inputs
for size in small large; do
	quietly "$alltime" export --format perfetto -o "$size/perfetto" "$size/trace.dat"
	# There are 288 cells, and long runs vary little.
	[[ $size == small ]] && repeats=$ROUNDS || repeats=1
	for _ in $(seq "$repeats"); do
		for format in "${matrix_formats[@]}"; do
			time_column "$size/$format"
		done
	done
	print_matrix "$size"
done
rm -r small large
