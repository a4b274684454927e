# SPDX-License-Identifier: MIT
KDIR ?= /lib/modules/$(shell uname -r)/build
O := build

say = $(if $(V),,@printf '  %-7s %s\n' $1 $2;)

.PHONY: all modules tools examples deps demo lint test test-full stress fuzz bench clean

all: modules tools

modules:
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR). Install them, or set KDIR;" \
		     "'make tools' and 'make demo' need none." >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

include userspace/build.mk
include userspace/spark/build.mk
include userspace/packaging/install.mk
-include tests/build.mk

clean:
	rm -rf $(O) *.ko *.o *.mod *.mod.c .*.cmd .*.o Module.symvers modules.order bloom_features.h
	find kmod -name '*.o' -delete -o -name '.*.cmd' -delete
