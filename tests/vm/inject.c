// SPDX-License-Identifier: MIT
/*
 * Sends frames from a guest's eth0 to the router of tests/guest/network.bash.
 *
 *	inject replay CAPTURE...
 *	inject flood COUNT SOURCES	the first halves of hellos, from 198.51.100.2 upwards
 *	inject blocked COUNT		both halves of hellos for bad.example
 *	inject options			a query for bad.example behind IPv6 extension headers
 */
#include <err.h>
#include <pcap/pcap.h>

#include "model/hello.h"

static u8 frame[16384];
static pcap_t *link_up;

static void send_frame(size_t len)
{
	static const u8 router[] = { 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2 };

	memcpy(frame, router, sizeof(router));
	if (pcap_inject(link_up, frame, len) < 0)
		errx(1, "%s", pcap_geterr(link_up));
}

static void seal_ipv4(u8 *ip)
{
	u32 sum = 0, i;

	put_number(ip + 10, 0, 2);
	for (i = 0; i < 4U * (*ip & 15); i += 2)
		sum += get_unaligned_be16(ip + i);
	sum = (u16)sum + (sum >> 16);
	put_number(ip + 10, ~(sum + (sum >> 16)), 2);
}

/* Without their VLAN tags, and with the checksums that a network card would have made. */
static void replay(const char *path)
{
	char message[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(path, message);
	struct pcap_pkthdr *header;
	const u8 *data;
	size_t tag;

	if (!capture)
		errx(1, "%s", message);
	while (pcap_next_ex(capture, &header, &data) > 0) {
		tag = get_unaligned_be16(data + 12) == 0x8100 ? 4 : 0;
		memcpy(frame, data + tag, header->caplen - tag);
		if (get_unaligned_be16(frame + 12) == 0x0800)
			seal_ipv4(frame + 14);
		send_frame(header->caplen - tag);
	}
}

static void flood(u32 count, u32 sources, bool whole)
{
	u8 *ip = put_number(frame + 12, 0x0800, 2), *tcp = ip + 20;
	u8 hello[256];
	u32 len = make_hello(hello, "bad.example", 101, 16384) / 2, half, i;

	put_number(ip, 0x4500 << 16 | (40 + len), 4);
	put_number(ip + 8, 64 << 8 | 6, 2);
	put_number(ip + 16, 0xcb007142, 4);
	put_number(tcp + 12, 0x5018, 2);
	for (i = 0; i < count; i++) {
		put_number(ip + 12, 0xc6336402 + (i % sources << 8), 4);
		put_number(tcp, (1 + i % 30000) << 16 | 444, 4);
		seal_ipv4(ip);
		for (half = 0; half <= whole; half++) {
			put_number(tcp + 4, half * len, 4);
			memcpy(tcp + 20, hello + half * len, len);
			send_frame(14 + 40 + len);
		}
	}
}

static void query_with_options(void)
{
	static const char query[] = "id\1\0\0\1\0\0\0\0\0\0\3bad\7example\0\0\1\0\1";
	u32 udp_len = 8 + sizeof(query) - 1, header;
	u8 *to = put_number(frame + 12, 0x86dd, 2);

	to = put_number(put_number(to, 6 << 28, 4), (16 + udp_len) << 16 | 60 << 8 | 64, 4);
	for (header = 1; header <= 2; header++)
		to = put_number(put_number(put_number(to, 0x20010db8, 4), header, 2) + 9, 2, 1);
	to = put_number(to, 60 << 24 | 0x0104, 4) + 4;
	to = put_number(to, 17 << 24 | 0x0104, 4) + 4;
	to = put_number(put_number(to, 999 << 16 | 53, 4), udp_len << 16, 4);
	send_frame((u8 *)mempcpy(to, query, udp_len - 8) - frame);
}

int main(int argc, char **argv)
{
	char message[PCAP_ERRBUF_SIZE];
	int i;

	if (argc < 2 || !getenv("BLOOM_KERNEL"))
		errx(2, "runs only in a guest, with a command");
	link_up = pcap_open_live("eth0", 64, 0, 0, message);
	if (!link_up)
		errx(1, "%s", message);
	if (!strcmp(argv[1], "flood") && argc == 4)
		flood(atoi(argv[2]), atoi(argv[3]), false);
	else if (!strcmp(argv[1], "blocked") && argc == 3)
		flood(atoi(argv[2]), 1, true);
	else if (!strcmp(argv[1], "options"))
		query_with_options();
	for (i = 2; !strcmp(argv[1], "replay") && i < argc; i++)
		replay(argv[i]);
	return 0;
}
