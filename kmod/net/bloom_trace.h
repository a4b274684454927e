/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM bloom

#if !defined(BLOOM_NET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define BLOOM_NET_TRACE_H

#include <linux/tracepoint.h>

/* @text is the line that --log prints. */
TRACE_EVENT(bloom_match,
	TP_PROTO(unsigned int net, u64 rule, const char *text),
	TP_ARGS(net, rule, text),
	TP_STRUCT__entry(
		__field(unsigned int, net)
		__field(u64, rule)
		__dynamic_array(char, text, strlen(text) + 1)
	),
	TP_fast_assign(
		__entry->net = net;
		__entry->rule = rule;
		strscpy(__get_str(text), text, __get_dynamic_array_len(text));
	),
	TP_printk("net=%u rule=%llu %s", __entry->net, __entry->rule, __get_str(text))
);

#endif /* BLOOM_NET_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH net
#define TRACE_INCLUDE_FILE bloom_trace
#include <trace/define_trace.h>
