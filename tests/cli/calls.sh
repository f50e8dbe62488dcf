#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The command line: wrong calls, exit statuses, and where the report goes.
# shellcheck source=tests/view/scenes.sh
. "$(dirname "$0")/../view/scenes.sh"

# refused ADVICE ARGUMENT...
refused() {
	run 2 alltime "${@:2}"
	has "$err" "$1"
	same "$out" ""
}

test_likely_slips_get_advice() {
	refused "alltime --help"
	refused "alltime -- ls -l" ls -l
	refused "alltime cpus --json -- sh -c 'echo \$x'\\''s'" cpus --json sh -c "echo \$x's"
	printf '#!/bin/sh\n' >job && chmod +x job
	refused "alltime -- ./job --fast" ./job --fast
	refused "Did you mean 'threads'?" thraeds server.data
	refused "Did you mean 'cpus'?" cpu -a
	refused "Did you mean 'record'?" recrod
	refused "threads, cpus" nonsense server.data
	refused "threads, cpus" nonsense -a
	refused "threads, cpus" nonsense
	refused "Did you mean 'serve'?" sevre
	refused "Did you mean 'export'?" exprot server.data
	refused "Did you mean 'help'?" hlep
	refused "only one of" threads cpus server.data
	refused "alltime threads -- COMMAND" threads
	refused "put -o before it" record -a new.data
	refused "a command must follow" threads --
	touch alltime.data
	refused "alltime cpus alltime.data" cpus
}

test_help_and_version_are_words_too() {
	same "$(alltime help)" "$(alltime --help)"
	same "$(alltime help record)" "$(alltime record --help)"
	same "$(alltime latency help)" "$(alltime latency --help)"
	same "$(alltime version)" "$(alltime --version)"
	cp server.data help
	same "$(query .view cpus help)" '"cpus"'
}

test_help_says_what_an_option_means_to_the_verb() {
	has "$(alltime record --help)" "only stalls on these CPUs"
	has "$(alltime serve --help)" "how often -o FILE is replaced"
	has "$(alltime cpus --help)" "report on each period"
}

test_habits_from_perf_get_advice() {
	refused "alltime [VIEW] FILE" report server.data
	refused "alltime [VIEW] FILE" report -i server.data
	refused "alltime latency FILE" sched latency
	refused "alltime events FILE" script
	refused "alltime [VIEW] -- COMMAND" stat ls
	cp server.data report
	run 0 alltime report
}

test_a_trace_may_look_like_something_else() {
	chmod +x server.data
	run 0 alltime info ./server.data
	cp server.data threads
	same "$(query .view cpus threads)" '"cpus"'
	same "$(query .view server.data cpus)" '"cpus"'
	same "$(query .view cpus - <server.data)" '"cpus"'
}

test_the_commands_of_findings_can_be_pasted() {
	local file command count=0

	for file in "it's a \$HOME.data" $'new\nline\e\xff.data' '日本.data'; do
		cp server.data "$file"
		LC_ALL=C alltime --everyone --from 1ms --top all "$file" | sed -n 's/^  More: //p' >commands
		while IFS= read -r command; do
			run 0 bash -c "$command"
			lacks "$out" Warning
			((++count))
		done <commands
	done
	((count >= 3))
}

test_there_is_one_source() {
	refused "one source" threads server.data lossy.data
	refused "--everyone" threads -a server.data
	refused "--from and --to" threads -d 1s server.data
	refused "for recording" threads --buffer-size 1M server.data
	refused "one target" threads -a -p 1
	refused "one target" threads -p 1 --cgroup / server.data
	refused "only once" threads -p 1 -p 2 server.data
}

test_options_must_make_sense() {
	refused "These views take it:" cpus --by name server.data
	refused "means nothing in info" info --tid 1 server.data
	refused "takes no --json" record -a --json
	refused "one of --json and --csv" threads --json --csv server.data
	refused "later than --from" threads --from 2s --to 1s server.data
	refused "later than the start" threads --to 0 server.data
	refused "unrecognized option" threads --nonsense server.data
}

test_a_heading_stands_for_its_column() {
	same "$(alltime threads --csv --sort +VOL --columns TID,NAME,VOL server.data)" \
		"$(alltime threads --csv --sort +voluntary --columns tid,name,voluntary server.data)"
	same "$(alltime latency --csv --columns OWN_IDLE server.data | head -n 1)" own_cpu_idle_ns
}

test_bad_values_show_the_choices() {
	local option

	refused "thread, process, name or cgroup" threads --by pid server.data
	refused "no column 'nope'" threads --columns tid,nope server.data
	has "$err" "wall_ns, running_ns"
	refused "cpu, wall_ns, task_ns" cpus --sort waker server.data
	refused "--state-encoding takes" threads --state-encoding nope server.data
	for option in --top=0 --top=-1 --top=x --cpu=3-1 --cpu=9999 --tid=0 --tid=1,,2 --tid=4194304 \
		--pid=1x --from=-1 --from=1parsec --to=@ --to=@100020000000 --interval=0 --interval=1ns \
		--duration=. --buffer-size=1T --name= --output=; do
		refused "${option%%=*} takes" threads "$option" server.data
	done
}

test_a_wrong_call_beside_a_command_is_125_and_runs_nothing() {
	run 125 alltime --columns nope -- touch ran
	run 125 alltime --nonsense -- touch ran
	run 125 alltime -a -- touch ran
	run 125 alltime -o no/such/folder -- touch ran
	run 125 alltime record -o no/such/folder -- touch ran
	run 125 alltime record -o - -- touch ran
	[[ ! -e ran ]]
}

test_a_bad_file_is_a_failure() {
	run 1 alltime threads absent.data
	has "$err" "absent.data: No such file"
	head -c -80 server.data >cut.data
	run 1 alltime threads cut.data
	has "$err" "warning: The recording"
	run 1 alltime threads $'\e[2J.data'
	has "$err" '\x1b[2J.data'
}

test_the_report_goes_to_stdout_or_a_file() {
	run 0 alltime cpus -o report server.data
	same "$out$err" ""
	same "$(<report)" "$(alltime cpus server.data)"
	same "$(<report)" "$(alltime cpus -o - server.data)"
}

test_a_failure_leaves_the_old_report() {
	"$BUILD/tests/sim/simulate" --switches 30000 big.data
	echo old >report
	run 1 alltime cpus -o report absent.data
	run 1 alltime cpus -o report --from 1h server.data
	run 1 bash -c "ulimit -f 16; alltime events -o report big.data"
	has "$err" "cannot write the report to report: File too large"
	same "$(<report)" old
}

test_a_report_never_replaces_a_trace() {
	cp server.data before
	ln -s server.data link
	refused "would replace the trace" cpus -o server.data server.data
	refused "would replace the trace" cpus -o link ./server.data
	refused "would replace the trace" cpus -o link - <server.data
	refused "would replace a recording" cpus -o server.data lossy.data
	cmp before server.data
}

run_cases
