# make        the two programs, in build/
# make demo   runs the bundled scenarios in simulation
# make test   unit and end-to-end tests, under ASan and UBSan
# make lint | interop | mutants | peers | bench | format | clean
# make install, deb, coverage and more are in the rules.mk of their folders.

MAKEFLAGS += --no-builtin-rules --no-print-directory
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3

OUT ?= build
# GCC clears and copies small structs with string instructions, which are slow to start.
TUNE_x86_64 = -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign \
	-mmemcpy-strategy=vector_loop:512:noalign,libcall:-1:noalign
# A message passes through dozens of small functions; inlining them takes a tenth off its cost.
OPTIMIZE ?= -O2 -g -flto=auto -fno-plt --param max-inline-insns-auto=120 \
	--param inline-unit-growth=200 $(TUNE_$(shell uname -m))
# For mqlabd. mqlab keeps glibc's, which it tunes for long runs.
ALLOCATOR ?= -Wl,--push-state,--no-as-needed -lmimalloc -Wl,--pop-state
WARNINGS = -Wall -Wextra -Werror -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral
PREPROCESS = -I. -isystem /usr/share/include/llhttp -D_GNU_SOURCE
# Fused multiply-adds would give a seed other times on another processor.
COMPILE = $(PREPROCESS) $(WARNINGS) $(OPTIMIZE) -ffp-contract=off -MMD -MP
SANITIZE = OUT=build/sanitized ALLOCATOR= \
	OPTIMIZE='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'

objects = $(patsubst %,$(OUT)/obj/%.o,$(basename $(1)))
# Debian ships llhttp as C sources.
LLHTTP = $(wildcard /usr/share/llhttp/*.c)
POSTGRES = $(wildcard broker/postgres/*.c) cli/store_access.c
PAGES = $(sort $(wildcard $(addprefix broker/admin/pages/*.,html css js svg)))
BROKER = $(filter-out $(POSTGRES),$(wildcard broker/*/*.c)) $(LLHTTP:/usr/share/%=%) pages.c
HARNESS = $(wildcard sim/*.c sim/*.cpp conformance/*.c conformance/*/*.c scenarios/*/*.c reports/*.c)
DAEMON = cli/mqlabd.c cli/mqlabd_manual.c cli/examine_store.c cli/hash_password.c \
	cli/copy_store.c $(POSTGRES)
COMMANDS = $(filter-out $(DAEMON),$(wildcard cli/*.c))
UNIT = $(wildcard tests/unit/*.c)
LOADS = $(patsubst tests/bench/%.c,$(OUT)/%,$(wildcard tests/bench/*.c))
C_FILES = $(shell find broker sim conformance scenarios reports library examples cli packaging tests \
	-name '*.[ch]' -o -name '*.cpp')
SHELL_FILES = $(shell grep -rlE '^.(!/bin/(ba)?sh| shellcheck shell)' .ci tools packaging tests/fuzz/run)
BROKER_LIBRARIES = -luv -lyaml -lunistring -ljansson -lz -lssl -lcrypto \
	-l:libqpid-proton-core.so.10 -lwslay -lm
HARNESS_LIBRARIES = $(BROKER_LIBRARIES) -lsimgrid -lcsv -lcminpack

FLAGS = $(OUT)/obj/flags

.PHONY: FORCE all programs demo test lint tidy format interop mutants peers bench clean

all:
	@tools/need build
	@$(MAKE) -j$(JOBS) programs

programs: $(OUT)/mqlab $(OUT)/mqlabd $(OUT)/share
	@:

demo: all
	@set -e; for name in order-processing portal-workflow partner-broadcast broker-outage \
		iot-telemetry failover multi-site; do \
		build/mqlab run $$name; echo; done

test: all
	@tools/need test
	@$(MAKE) -j$(JOBS) $(SANITIZE) programs build/sanitized/unit
	build/sanitized/unit
	MQLAB_BUILD=build/sanitized $(PYTHON) -m pytest -q -n 4 tests/e2e

interop: all
	@tools/need test interop peers install
	@$(MAKE) -j$(JOBS) $(OUT)/store_suite
	$(PYTHON) -m pytest -q -n 3 tests/interop

mutants:
	@tools/need build test
	$(PYTHON) -m tests.mutants.hunt $(ONLY)

peers: all
	@tools/need interop peers
	$(PYTHON) -m tests.peer_table $(ONLY)

bench: all
	@tools/need interop bench
	@$(MAKE) $(LOADS)
	$(PYTHON) -m tests.bench.bench $(ONLY)

lint:
	@tools/need build test lint
	@clang-format --dry-run -Werror $(C_FILES)
	$(PYTHON) tools/folder_rule.py
	$(PYTHON) -m flake8 tools tests
	$(PYTHON) -m mypy --strict tools/*.py
	shellcheck $(SHELL_FILES)
	tools/lint_others
	@checkstyle -c tests/checkstyle.xml $(shell find tests -name '*.java')
	$(PYTHON) -m tests.java
	@$(MAKE) -j$(JOBS) tidy

tidy: $(patsubst %,build/tidy/%.ok,$(filter-out %.h,$(C_FILES)))
	@:

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf build

$(OUT)/mqlabd: $(call objects,$(DAEMON) cli/options.c cli/manual.c $(BROKER))
	@echo "link $@"
	@$(CC) $(OPTIMIZE) $(LDFLAGS) -o $@ $^ $(ALLOCATOR) $(BROKER_LIBRARIES)

$(OUT)/mqlab: $(call objects,$(COMMANDS) $(HARNESS) $(BROKER))
	@echo "link $@"
	@$(CXX) $(OPTIMIZE) $(LDFLAGS) -o $@ $^ $(HARNESS_LIBRARIES)

$(OUT)/unit: $(call objects,$(UNIT) $(HARNESS) $(BROKER))
	@echo "link $@"
	@$(CXX) $(OPTIMIZE) $(LDFLAGS) -o $@ $^ -lcunit $(HARNESS_LIBRARIES)

$(OUT)/store_suite: $(call objects,tests/store/suite.c tests/unit/main.c $(POSTGRES) \
		$(wildcard broker/base/*.c broker/native/*.c broker/store/*.c))
	@$(CC) $(OPTIMIZE) $(LDFLAGS) -o $@ $^ -lcunit $(BROKER_LIBRARIES)

$(LOADS): $(OUT)/%: $(OUT)/obj/tests/bench/%.o
	@$(CC) $(OPTIMIZE) $(LDFLAGS) -o $@ $^ $(BROKER_LIBRARIES)

# mqlab finds its scenarios and page assets in `share`, beside itself.
$(OUT)/share: Makefile
	@mkdir -p $@
	@ln -srf scenarios reports/assets conformance/cases $@

# Rewritten only when the flags differ, so that objects are rebuilt then and only then.
$(FLAGS): export TEXT := $(COMPILE) $(CFLAGS) $(CXXFLAGS) $(LDFLAGS) $(ALLOCATOR)
$(FLAGS): FORCE
	@mkdir -p $(@D)
	@echo "$$TEXT" | cmp -s - $@ || echo "$$TEXT" > $@

$(OUT)/obj/%.o: %.c $(FLAGS)
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 $(COMPILE) $(CFLAGS) -c -o $@ $<

# The console's files are compiled into the broker. Their folder changes when one is removed.
$(OUT)/obj/pages.o: $(PAGES) $(wildcard broker/admin/pages) broker/admin/page.h tools/embed_pages $(FLAGS)
	@mkdir -p $(@D)
	@tools/embed_pages $(PAGES) > $(@:.o=.c)
	@$(CC) -std=gnu11 $(PREPROCESS) $(WARNINGS) $(CFLAGS) -c -o $@ $(@:.o=.c)

$(OUT)/obj/llhttp/%.o: /usr/share/llhttp/%.c $(FLAGS)
	@mkdir -p $(@D)
	@$(CC) $(PREPROCESS) $(OPTIMIZE) $(CFLAGS) -w -c -o $@ $<

$(OUT)/obj/%.o: %.cpp $(FLAGS)
	@mkdir -p $(@D)
	@$(CXX) -std=gnu++17 $(COMPILE) $(CXXFLAGS) -c -o $@ $<

build/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(PREPROCESS) -std=$(if $(filter %.c,$<),gnu11,gnu++17) 2>/dev/null
	@touch $@

-include $(wildcard */rules.mk tests/*/rules.mk)
-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
