# make coverage   line coverage of the broker and of the checkers; fails if either is under 90%
# A broker that a test kills writes no counts, so the figures err on the low side.

COVERED = broker conformance/check
# Only a real server reaches broker/postgres. COVERAGE_TESTS='tests/e2e tests/interop' takes all.
COVERAGE_TESTS ?= tests/e2e $(wildcard tests/interop/test_postgres*.py tests/interop/test_store*.py)
COUNTING = OUT=build/coverage OPTIMIZE='-O0 -g' ALLOCATOR=

.PHONY: coverage coverage-report

coverage:
	@tools/need build test interop coverage
	@$(MAKE) -j$(JOBS) $(COUNTING) programs build/coverage/unit build/coverage/store_suite
	@find build/coverage -name '*.gcda' -delete
	build/coverage/unit
	MQLAB_BUILD=build/coverage $(PYTHON) -m pytest -q -n 4 $(COVERAGE_TESTS)
	@$(MAKE) -k coverage-report

coverage-report: $(COVERED:%=build/coverage/report/%.txt)

build/coverage/report/%.txt: FORCE
	@mkdir -p $(@D)
	@echo "$*, file by file in $@"
	@gcovr --filter $*/ --sort-uncovered --print-summary --fail-under-line 90 --output $@ \
		$(COVERED:%=build/coverage/obj/%)

ifeq ($(OUT),build/coverage)
$(foreach folder,$(COVERED),$(OUT)/obj/$(folder)/%.o): override CFLAGS += --coverage -fprofile-update=prefer-atomic
LDFLAGS += --coverage
FORKING = $(OUT)/mqlab $(OUT)/unit
$(FORKING): $(OUT)/obj/tests/coverage/exit.o
$(FORKING): LDFLAGS += -Wl,--wrap=_exit
endif
