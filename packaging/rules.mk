# make install | uninstall   with PREFIX and DESTDIR
# make deb                   build/mqlab_VERSION_ARCHITECTURE.deb

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= $(PREFIX)/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
LDCONFIG ?= ldconfig
DEB_MAINTAINER ?= mqlab maintainers <maintainers@mqlab.invalid>
DEB_FOLDER ?= $(OUT)
VERSION = $(shell sed -n 's/.*define MQ_VERSION "\(.*\)"/\1/p' broker/base/memory.h)
PLACES = DESTDIR PREFIX LIBDIR SYSCONFDIR UNITDIR
# Assignments that pass these variables to a command, whatever characters they hold.
passing = $(foreach name,$(1),$(name)='$(subst ','\'',$($(name)))')

.PHONY: install uninstall deb

install: all
	@$(call passing,$(PLACES) OUT VERSION LDCONFIG) packaging/install

uninstall:
	@$(call passing,$(PLACES)) packaging/uninstall

deb: all
	@tools/need deb
	@$(call passing,OUT VERSION DEB_MAINTAINER DEB_FOLDER) packaging/deb

programs: $(OUT)/describe

$(OUT)/describe: $(call objects,$(wildcard packaging/*.c cli/*manual.c broker/base/*.c))
	@$(CC) $(OPTIMIZE) $(LDFLAGS) -o $@ $^ $(BROKER_LIBRARIES)
