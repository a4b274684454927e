# SPDX-License-Identifier: MIT
# Include this in the Kbuild file of a module that uses <linux/bloom.h>.
ccflags-y += -I@SOURCEDIR@/kmod/include
KBUILD_EXTRA_SYMBOLS += \
	$(wildcard /var/lib/dkms/bloom/@VERSION@/$(KERNELRELEASE)/*/module/Module.symvers)
