#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # the variables are for inner shells
# The three ways to install, each tried where nothing of the checkout or this machine can help.
# `make test-packages` builds them and runs this.
((EUID == 0)) || exec sudo env BUILD="${BUILD-}" "$0" "$@"

# shellcheck source=tests/live/lib.sh
. "$(dirname "$0")/../live/lib.sh"
unset MAKEFLAGS MAKELEVEL DESTDIR

STATIC=$BUILD/static/alltime
DEB=$(compgen -G "$BUILD/deb/alltime_*.deb")
MAIN_JOB='alltime -- sh -c "sleep 0.1; exit 7"'

# inside FOLDER COMMAND: in that root, with only the kernel's file systems.
inside() {
	unshare --mount sh -ec '
		mkdir -p "$0/proc" "$0/sys" "$0/dev"
		mount --bind "$0" "$0"
		mount -t proc proc "$0/proc"
		mount --rbind /sys "$0/sys"
		mount --rbind /dev "$0/dev"
		exec env -i PATH=/usr/sbin:/usr/bin TERM="${TERM-}" chroot "$0" /bin/sh -ec "$1"' "$1" "$2"
}

need_bpf() {
	alltime -a -d 1ms >/dev/null 2>&1 || skip "BPF tracing is not allowed here"
}

# With the main job's output in $err.
expect_report() {
	has "$err" "exit 7"
	has "$err" "The books balance"
}

# A root with the static binary and busybox, and not one library.
make_empty_root() {
	local name

	mkdir -p root/{etc,usr/bin,usr/lib,var/tmp}
	ln -s usr/bin root/bin
	cp "$STATIC" /usr/bin/busybox root/usr/bin
	for name in sh env id sleep; do
		ln -s busybox "root/usr/bin/$name"
	done
}

test_install_and_uninstall() {
	local make=(make -s -C "$ROOT" BUILD="$BUILD" DESTDIR="$PWD/a b" PREFIX=/opt/at) path

	mkdir -p "a b/opt/at/bin"
	touch "a b/opt/at/bin/other"
	(umask 077 && "${make[@]}" install)
	cd "a b/opt/at"
	for path in share/man/man1/alltime.1 share/bash-completion/completions/alltime \
		share/alltime/alerts.yml share/doc/alltime/{README.md,CHANGELOG.md,docs/usage.md}; do
		[[ -s $path ]] || fail "$path is missing"
	done
	has "$(<lib/systemd/system/alltime.service)" "ExecStart=/opt/at/bin/alltime serve"
	same "$(find . ! -perm -o=r)" ""
	run 0 bin/alltime share/doc/alltime/examples/two-loops.data
	"${make[@]}" uninstall
	same "$(find . -type f -o -name '*alltime*')" ./bin/other
}

test_quotes_in_the_paths_reach_no_shell() {
	local root="$PWD/Jo's \"root\"" prefix="/opt/it's \$x"
	local make=(make -s -C "$ROOT" BUILD="$BUILD" DESTDIR="$root" PREFIX="${prefix/\$/\$\$}")

	"${make[@]}" install
	run 0 "$root$prefix/bin/alltime" --version
	has "$(<"$root$prefix/lib/systemd/system/alltime.service")" \
		"ExecStart=/usr/bin/env \"/opt/it's \$\$x/bin/alltime\" serve"
	"${make[@]}" uninstall
	same "$(find "$root" -type f)" ""
}

test_installing_as_root_leaves_the_users_build_to_the_user() {
	export BUILD=build      # that of the copy
	export CCACHE_DISABLE=1 # nobody has no home
	chmod o+x "$SCRATCH"
	mkdir checkout
	cp -r "$ROOT"/{Makefile,meson*,*.md,COPYING,bench,docs,examples,packaging,scripts,src,tests} checkout
	chown -R nobody checkout
	cd checkout
	runuser -u nobody -- make -s MESON_OPTIONS='--buildtype=plain --auto-features=disabled' >/dev/null
	touch src/cli/main.c meson.build
	make -s install DESTDIR=../installed >/dev/null
	same "$(find . ! -user nobody)" ""
	same "$(find ../installed ! -user root)" ""
	run 0 ../installed/usr/local/bin/alltime --version
	runuser -u nobody -- make -s all clean >/dev/null
}

test_lintian_passes_the_deb() {
	run 0 lintian --allow-root --fail-on error,warning "$DEB"
}

test_the_programs_are_hardened() {
	local program

	dpkg -x "$DEB" .
	for program in usr/bin/alltime "$STATIC"; do
		run 0 readelf --wide --segments --dynamic "$program"
		has "$out" "NOW PIE"
		has "$out" GNU_RELRO
		lacks "$out" " RWE "
	done
	run 0 readelf --wide --dyn-syms usr/bin/alltime
	has "$out" __stack_chk_fail
	has "$out" printf_chk
}

test_the_deb_in_a_bare_root() {
	local release mirror proxy=''

	release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" \
		'Component: main' 'Identifier: Packages' | sed -n 1p)
	eval "$(apt-config shell proxy Acquire::http::Proxy)"
	[[ -z $proxy ]] || export http_proxy=$proxy
	run 0 unshare --mount debootstrap --variant=minbase "$release" root "${mirror:?apt has no mirror}"
	cp "$DEB" root/alltime.deb
	cp /etc/hosts /etc/resolv.conf root/etc
	run 0 inside root "export http_proxy='${http_proxy-}'
		apt-get update && apt-get install -y --no-install-recommends /alltime.deb"
	same "$(inside root 'alltime --version' | tail -n 1)" "without: none"

	[[ -f root/lib/systemd/system/alltime.service && -f root/usr/share/alltime/alerts.yml ]]
	same "$(find root/etc/systemd -name 'alltime*')" "" # not enabled
	has "$(<root/var/lib/dpkg/info/alltime.prerm)" "deb-systemd-invoke stop"

	# These libraries are loaded on demand, so only using them shows that they came along.
	cp "$ROOT/tests/data/lab/b-yes-6.1/ctf.tar.zst" root
	run 0 inside root 'alltime export --format sqlite -o books.db ctf.tar.zst'

	need_bpf
	run 7 inside root "$MAIN_JOB"
	expect_report
	run 0 inside root 'alltime serve --listen 127.0.0.1:0 -d 100ms'
	run 0 inside root 'dpkg --purge alltime && rm alltime.deb'
	same "$(find root/etc root/usr root/lib/ -name '*alltime*')" ""
}

# Only a running systemd applies the unit's user, capabilities, mounts and filters. This one knows
# no other service.
test_the_debs_service_under_systemd() {
	local kernel

	[[ $(uname -m) == x86_64 ]] || skip "the guest is x86-64"
	kernel=$("$ROOT/tests/vm/kernel" 6.12)
	dpkg -x "$DEB" deb
	mkdir -p units/alltime.service.d
	"$ROOT/packaging/make-unit" "$(find deb -name alltime.service)" /deb/usr/bin/alltime \
		>units/alltime.service
	printf '[Unit]\nDescription=Nothing to set up\n' >units/sysinit.target
	printf '[Service]\nEnvironmentFile=\nStandardOutput=append:/out/log\n' \
		>units/alltime.service.d/test.conf
	run 0 "$ROOT/tests/vm/guest" -k "$kernel" -o . -s deb:/deb -t 600 \
		-p 'sched irq irq_vectors nmi cgroup workqueue timer csd ipi tlb' '
		: >log
		container=test SYSTEMD_UNIT_PATH=/out/units SYSTEMD_GENERATOR_PATH=/none \
			unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=alltime.service &
		until [ -s log ]; do sleep 0.2; done
		cat log
		curl -sSf http://127.0.0.1:14470/metrics
		cat "/proc/$(pgrep -x alltime)/status"'
	same "$(<log)" "alltime: serving http://127.0.0.1:14470/metrics"
	has "$out" 'alltime_cpu_seconds_total{cpu="1",state="hardirq"}'
	has "$out" 'alltime_cgroup_seconds_total{cgroup="/system.slice/alltime.service",state="throttled"}'
	grep -qE '^Uid:\s+[1-9]' <<<"$out"
	grep -qE '^CapPrm:\s+0+$' <<<"$out"
}

test_the_static_binary_in_a_guest() {
	local kernel

	[[ $(uname -m) == x86_64 ]] || skip "the guest is x86-64"
	kernel=$("$ROOT/tests/vm/kernel" 6.12)
	make_empty_root
	run 7 "$ROOT/tests/vm/guest" -k "$kernel" -r root -p 'sched irq irq_vectors nmi cgroup workqueue timer csd ipi tlb' \
		"$MAIN_JOB"
	expect_report
}

test_the_static_binary_has_its_features() {
	BUILD=$BUILD/static run 0 "$ROOT/tests/packages/features.sh"
	has "$("$STATIC" --version)" "(static) with: libarchive libdw ncursesw sqlite without:"
}

test_the_static_binary_reads_utf16() {
	make_empty_root
	cp "$ROOT/tests/data/inputs/tid-reuse.txt" root/plain
	iconv -t UTF-16 root/plain >root/wide
	same "$(inside root 'alltime threads --csv wide')" "$(alltime threads --csv root/plain)"
}

test_the_static_binary_finds_users() {
	need_bpf
	make_empty_root
	printf '%s\n' +:::::: app:x:1234:50::/srv:/bin/sh >root/etc/passwd
	printf '%s\n' own:x:50:app extra:x:60:web,app other:x:70:apple >root/etc/group
	run 0 inside root 'alltime --user app -- sh -c "id -u; id -G; echo \$HOME"'
	same "$out" $'1234\n50 60\n/srv'
	run 0 inside root 'alltime --user 1234 -- id -un'
	same "$out" app
	run 125 inside root 'alltime --user 0 -- id'
	has "$err" "no user '0' in /etc/passwd"
}

test_the_static_binary_records_stacks() {
	need_bpf
	make_empty_root
	# Several, since the kernel may withhold the switch of one.
	run 0 inside root 'alltime blocked --stacks --json -- sh -c "sleep 0.1; sleep 0.1; sleep 0.1"'
	has "$err" nanosleep
}

test_the_static_binary_shows_top() {
	need_bpf
	make_empty_root
	install -D "$(compgen -G '/lib/terminfo/x/xterm' || echo /usr/share/terminfo/x/xterm)" \
		root/usr/share/terminfo/x/xterm
	export -f inside
	run 0 env TERM=xterm SHELL=/bin/bash script -qec 'inside root "alltime top -d 2s --interval 100ms"' /dev/null
	has "$out" RUNNING
}

run_cases
