# make soak [MINUTES=10]: mixed load on a real broker, whose memory and disk must stay flat.
MINUTES ?= 10

.PHONY: soak

soak: all
	@tools/need test
	$(PYTHON) -m tests.soak.soak $(MINUTES)
