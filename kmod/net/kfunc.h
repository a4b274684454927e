/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOM_NET_KFUNC_H
#define BLOOM_NET_KFUNC_H

/* The kernel drops the functions with the module's BTF, so there is no exit. */
int bloom_kfuncs_init(void);

#endif /* BLOOM_NET_KFUNC_H */
