# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/kmod/include -I$(src)/kmod

core := batch body counting expiring fields filter filter_image growing image \
	merge sizing stage survey
kmod := api budget chardev chardev_keys handle host module registry sysfs

obj-m := bloom.o
bloom-y := $(core:%=kmod/core/%.o) $(kmod:%=kmod/%.o)

# Called only between kernel_fpu_begin() and kernel_fpu_end().
bloom-$(CONFIG_X86_64) += kmod/core/avx2.o kmod/core/avx512.o
CFLAGS_kmod/core/avx2.o := -O3 -mavx2
CFLAGS_kmod/core/avx512.o := -O3 -mavx512f -mavx512dq -mavx512vl -mavx512bw

ifdef BLOOM_TESTS
include $(src)/tests/Kbuild
endif
