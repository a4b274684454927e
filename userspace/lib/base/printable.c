// SPDX-License-Identifier: MIT
/* Escapes untrusted text for the library's users, as the module does for its log. */
#include "kbloom.h"
#include "shared/base/url.h"

const char *kbloom_printable(char *to, size_t size, const void *text, size_t len)
{
	bloom_printable(to, size, text, len);
	return to;
}
