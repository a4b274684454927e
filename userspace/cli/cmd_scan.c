// SPDX-License-Identifier: MIT
/* "blocklist scan" prints the host names and URLs in a capture file, with their verdicts. */
#include <dlfcn.h>
#include <pcap/pcap.h>

#include "cli.h"

/*
 * Only this command loads libpcap. It brings in eight more libraries, for D-Bus, which would take
 * longer to start than loading a short list does.
 */
static struct {
	typeof(pcap_open_offline) *open_offline;
	typeof(pcap_datalink) *datalink;
	typeof(pcap_datalink_val_to_description_or_dlt) *datalink_val_to_description_or_dlt;
	typeof(pcap_next_ex) *next_ex;
	typeof(pcap_geterr) *geterr;
	typeof(pcap_close) *close;
} libpcap;

#define BIND(library, name) (libpcap.name = dlsym(library, "pcap_" #name))

static bool load_libpcap(void)
{
	void *library = dlopen(PCAP_SONAME, RTLD_NOW);

	return library && BIND(library, open_offline) && BIND(library, datalink) &&
	       BIND(library, datalink_val_to_description_or_dlt) && BIND(library, next_ex) &&
	       BIND(library, geterr) && BIND(library, close);
}

struct scan {
	unsigned long long frame;
	bool blocked;
};

static const char *const troubles[KBLOOM_FRAME_OUTCOMES] = {
	[KBLOOM_FRAME_UNREADABLE] = "looked like DNS, HTTP, TLS or QUIC and could not be read",
	[KBLOOM_FRAME_CUT] = "were cut short and not read; capture with -s 0",
	[KBLOOM_FRAME_UNKNOWN] = "have an unknown or encrypted encapsulation and were not read",
};

static void print_sighting(void *context, const struct kbloom_sighting *sighting)
{
	struct scan *scan = context;

	scan->blocked |= sighting->verdict == BLOOM_BLOCKED;
	printf("%llu\t%s\t%s\t%s\n", scan->frame, kbloom_match_name(sighting->protocol),
	       sighting->name, kbloom_verdict_name(sighting->verdict));
}

static enum status scan_frames(struct kbloom_scanner *scanner, struct scan *scan, pcap_t *pcap,
			       const char *path)
{
	unsigned long long counts[KBLOOM_FRAME_OUTCOMES] = {};
	struct pcap_pkthdr *header;
	const unsigned char *frame;
	int ret, outcome;

	while ((ret = libpcap.next_ex(pcap, &header, &frame)) > 0) {
		scan->frame++;
		outcome = kbloom_scanner_frame(scanner, frame, header->caplen, header->ts.tv_sec);
		if (outcome < 0)
			return check(outcome);
		counts[outcome]++;
	}
	for (outcome = 0; outcome < KBLOOM_FRAME_OUTCOMES; outcome++)
		if (counts[outcome] && troubles[outcome])
			fail("note: %llu frames %s", counts[outcome], troubles[outcome]);
	if (ret == PCAP_ERROR)
		return fail("%s: %s", path, libpcap.geterr(pcap));
	return scan->blocked ? STATUS_OK : STATUS_NO_MATCH;
}

static enum status scan_capture(struct kbloom *list, pcap_t *pcap, const char *path)
{
	struct kbloom_scanner *scanner;
	struct scan scan = {};
	enum status status;
	int err;

	err = kbloom_scanner_new(&scanner, list, libpcap.datalink(pcap), print_sighting, &scan);
	if (err == -EPROTONOSUPPORT)
		return fail("%s: cannot read frames of %s; capture Ethernet or raw IP", path,
			    libpcap.datalink_val_to_description_or_dlt(libpcap.datalink(pcap)));
	if (err)
		return check(err);
	status = scan_frames(scanner, &scan, pcap, path);
	kbloom_scanner_free(scanner);
	return status;
}

enum status cmd_scan(const struct args *args)
{
	char message[PCAP_ERRBUF_SIZE];
	struct kbloom *list = nullptr;
	enum status status;
	pcap_t *pcap;

	if (!load_libpcap())
		return fail("reading captures needs libpcap: %s", dlerror());
	pcap = libpcap.open_offline(args->words[1], message);
	if (!pcap)
		return fail("cannot read the capture %s: %s", args->words[1], message);
	status = check(kbloom_open(&list, args->words[0], KBLOOM_READ));
	if (status == STATUS_OK)
		status = scan_capture(list, pcap, args->words[1]);
	kbloom_close(list);
	libpcap.close(pcap);
	return status;
}
