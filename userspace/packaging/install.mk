# SPDX-License-Identifier: MIT
# make install, uninstall and deb.

VERSION := $(shell sed -n 's/^.define BLOOM_VERSION.*"\(.*\)"/\1/p' kmod/include/uapi/linux/bloom.h)
PACKAGING := userspace/packaging

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d

# DKMS, iptables, netfilter-persistent and fail2ban each look in one place. Under any other prefix,
# the system is left alone.
system := $(filter /usr /usr/local,$(PREFIX))
SOURCEDIR ?= $(if $(system),/usr,$(PREFIX))/src/bloom-$(VERSION)
XTLIBDIR ?= $(if $(system),$(shell pkg-config --variable=xtlibdir xtables),$(LIBDIR)/xtables)
PLUGINDIR ?= $(if $(system),/usr,$(PREFIX))/share/netfilter-persistent/plugins.d
ACTIONDIR ?= $(if $(system),,$(PREFIX))/etc/fail2ban/action.d
setup = $(if $(DESTDIR),,$(if $(system),$(PACKAGING)/setup $1 $(VERSION)))

PAGES := $(basename $(notdir $(wildcard userspace/man/*.scd)))
MODULE_SOURCES = Kbuild dkms.conf $(shell find kmod -name '*.[ch]' ! -name '*.mod.c')

# Each is SOURCE:DESTINATION.
into = $(foreach file,$2,$(file):$1/$(notdir $(file)))
PROGRAMS = \
	$(call into,$(PREFIX)/bin,$(O)/bloomctl) \
	$(call into,$(PREFIX)/sbin,$(PACKAGING)/bloom-crowdsec $(PACKAGING)/bloom-refresh) \
	$(call into,$(PLUGINDIR),$(PACKAGING)/30-bloom) \
	$(call into,$(SOURCEDIR)/$(PACKAGING),$(PACKAGING)/keep-symbols)
FILES = \
	$(call into,$(LIBDIR),$(O)/libkbloom.so.0 $(O)/libkbloom.a) \
	$(call into,$(XTLIBDIR),$(O)/xtables/libxt_bloom.so) \
	$(call into,$(PREFIX)/include,userspace/lib/kbloom.h) \
	$(foreach file,linux/bloom.h linux/bloom_netlink.h linux/netfilter/xt_bloom.h, \
		kmod/include/uapi/$(file):$(PREFIX)/include/$(file)) \
	$(call into,$(UNITDIR),$(wildcard $(PACKAGING)/*.timer)) \
	$(call into,$(UDEVDIR),$(PACKAGING)/60-bloom.rules) \
	$(PACKAGING)/fail2ban.conf:$(ACTIONDIR)/bloom.conf \
	$(PACKAGING)/sysusers.conf:$(PREFIX)/lib/sysusers.d/bloom.conf \
	$(PACKAGING)/completion.bash:$(PREFIX)/share/bash-completion/completions/bloomctl \
	$(foreach page,$(PAGES), \
		$(O)/man/$(page):$(PREFIX)/share/man/man$(subst .,,$(suffix $(page)))/$(page)) \
	$(call into,$(PREFIX)/share/bloom,$(PACKAGING)/alerts.yml) \
	$(call into,$(PREFIX)/share/doc/bloom,README.md) \
	$(call into,$(PREFIX)/share/doc/bloom/docs,CHANGELOG.md $(wildcard docs/*)) \
	$(foreach file,$(MODULE_SOURCES),$(file):$(SOURCEDIR)/$(file))
TEMPLATES = \
	$(call into,$(LIBDIR)/pkgconfig,$(PACKAGING)/kbloom.pc) \
	$(call into,$(PREFIX)/share/bloom,$(PACKAGING)/api.mk) \
	$(call into,$(UNITDIR),$(wildcard $(PACKAGING)/*.service))
LINKS = libkbloom.so.0:$(LIBDIR)/libkbloom.so libxt_bloom.so:$(XTLIBDIR)/libxt_BLOOM.so

# $(call each,PAIRS,COMMAND): COMMAND has $$from and $$to.
each = @set -e; for pair in $1; do from=$${pair%%:*} to="$(DESTDIR)$${pair\#*:}"; $2; done
fill = sed $(foreach name,VERSION PREFIX LIBDIR SOURCEDIR,-e 's|@$(name)@|$($(name))|g')

.PHONY: man install uninstall deb

man: $(addprefix $(O)/man/,$(PAGES))

$(O)/man/%: userspace/man/%.scd
	@mkdir -p $(@D)
	$(call say,MAN,$@)userspace/man/expand $(O)/bloomctl <$< >$@.scd && scdoc <$@.scd >$@.new
	@mv $@.new $@

$(O)/man/bloomctl.1: $(O)/bloomctl

install: tools man
	@$(call setup,check)
	$(call each,$(PROGRAMS),install -D -m 755 $$from "$$to")
	$(call each,$(FILES),install -D -m 644 $$from "$$to")
	$(call each,$(TEMPLATES),$(fill) $$from | install -D -m 644 /dev/stdin "$$to")
	$(call each,$(LINKS),ln -sf $$from "$$to")
	@$(call setup,install)

uninstall:
	@$(call setup,uninstall)
	$(call each,$(PROGRAMS) $(FILES) $(TEMPLATES) $(LINKS),rm -f "$$to")
	@rm -rf "$(DESTDIR)$(SOURCEDIR)" "$(DESTDIR)$(PREFIX)/share/bloom" \
		"$(DESTDIR)$(PREFIX)/share/doc/bloom"
	@$(call setup,reload)

# From a copy, since dpkg-buildpackage wants debian/ at the top.
deb:
	@tests/setup/deps build-essential debhelper \
		$$(sed -n '/^Build-Depends/,/^Standards/ s/^ \([^,]*\),$$/\1/p' $(PACKAGING)/debian/control)
	rm -rf $(O)/deb $(O)/*.deb
	mkdir -p $(O)/deb/bloom
	cp -r Kbuild Makefile dkms.conf *.md docs kmod userspace $(PACKAGING)/debian $(O)/deb/bloom
	cd $(O)/deb/bloom && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b --no-sign
	rm -f $(O)/deb/*-dbgsym_*
	mv $(O)/deb/*_$(VERSION)_*.deb $(O)
