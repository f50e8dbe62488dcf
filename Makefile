# SPDX-License-Identifier: GPL-2.0-or-later
# Short names for what Meson and the scripts do. docs/testing.md describes each target.

BUILD ?= build
MESON_OPTIONS ?=
PREFIX ?= /usr/local
SECONDS = 60

# One word for the shell, whatever it holds.
quote = '$(subst ','\'',$1)'
build = $(call quote,$(BUILD))

# Debian keeps bpftool and modprobe where an ordinary user's PATH does not look.
export PATH := $(PATH):/usr/sbin:/sbin

.PHONY: all configure everything demo test test-vm test-web fuzz bench soak lint clean
.PHONY: stage install uninstall deb static test-packages test-arm64
.NOTPARALLEL:

all: configure
	ninja -C $(build) alltime

configure:
	@scripts/install-packages build
	@test -f $(build)/build.ninja || meson setup $(MESON_OPTIONS) $(build)

everything: configure
	ninja -C $(build)

# What `make install` copies, in $(BUILD)/stage.
stage: configure
	@meson configure $(build) --prefix $(call quote,$(PREFIX))
	ninja -C $(build) alltime packaging/alltime.1
	@rm -rf $(build)/stage
	@meson install -C $(build) --no-rebuild --quiet --destdir stage

install uninstall:
	@DESTDIR=$(call quote,$(DESTDIR)) scripts/install $@ $(build) $(call quote,$(PREFIX))

deb:
	@scripts/install-packages build deb
	@packaging/make-deb $(build)/deb

# libbabeltrace2 reads CTF with a plug-in, and Debian cannot link libmicrohttpd statically.
static:
	@scripts/install-packages build static
	@$(MAKE) --no-print-directory all BUILD=$(build)/static MESON_OPTIONS=' \
		--prefer-static -Dstatic=true -Dauto_features=enabled -Dtests=disabled \
		-Dlibbabeltrace2=disabled -Dlibmicrohttpd=disabled $(MESON_OPTIONS)'
	@echo Built $(build)/static/alltime

demo: all
	@scripts/demo $(build)

test: everything
	@scripts/install-packages test
	@scripts/run-tests $(build) $(TESTS)

test-vm: everything
	@scripts/install-packages test vm
	@tests/vm/run $(build) $(KERNELS)

test-arm64:
	@scripts/install-packages build vm arm64
	@tests/vm/arm64 $(build)/arm64 $(KERNEL)

test-web: everything
	@scripts/install-packages web
	@tests/export/web/run $(build)

test-packages: all deb static
	@scripts/install-packages test vm test-packages
	@BUILD=$(build) tests/packages/packages.sh $(TESTS)

fuzz:
	@scripts/install-packages build fuzz
	@tests/fuzz/run $(build)/fuzz $(SECONDS) $(TARGETS)

bench: everything
	@scripts/install-packages test bench
	@bench/run $(build) $(PARTS)

soak: everything
	@bench/soak $(build)

lint: everything
	@scripts/install-packages lint
	@scripts/lint $(build)

clean:
	rm -rf $(build)
