// SPDX-License-Identifier: GPL-2.0
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/netfilter_ipv6.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "send.h"

#define HOP_LIMIT 64

static bool may_be_ipv4_host(__be32 address)
{
	return !ipv4_is_zeronet(address) && !ipv4_is_multicast(address) && !ipv4_is_lbcast(address);
}

/* Only the routing tables know the broadcast addresses of this host's networks. */
static bool has_ipv4_hosts(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct iphdr *ip = ip_hdr(skb);

	if (!may_be_ipv4_host(ip->saddr) || !may_be_ipv4_host(ip->daddr))
		return false;
	if (state->hook == NF_INET_INGRESS && inet_addr_type(state->net, ip->saddr) != RTN_UNICAST)
		return false;
	if (state->hook == NF_INET_INGRESS && ipv4_is_loopback(ip->saddr))
		return false;
	if (state->hook == NF_INET_INGRESS || state->hook == NF_INET_PRE_ROUTING || !skb_dst(skb))
		return inet_addr_type(state->net, ip->daddr) != RTN_BROADCAST;
	return !(skb_rtable(skb)->rt_flags & (RTCF_BROADCAST | RTCF_MULTICAST));
}

static bool has_ipv6_hosts(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	int source = ipv6_addr_type(&ipv6_hdr(skb)->saddr);

	if (state->hook == NF_INET_INGRESS && source & IPV6_ADDR_LOOPBACK)
		return false;
	return source & ipv6_addr_type(&ipv6_hdr(skb)->daddr) & IPV6_ADDR_UNICAST;
}

/* Returns the length of the link-layer header, with its VLAN tags, that an ingress reply copies. */
static u32 link_header_len(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	return state->hook == NF_INET_INGRESS && skb->dev->type == ARPHRD_ETHER ?
	       skb_network_header(skb) - skb_mac_header(skb) : 0;
}

/* The ingress hook can reply on Ethernet, and on devices such as tunnels that have no header. */
static bool has_link_hosts(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (skb->pkt_type == PACKET_BROADCAST || skb->pkt_type == PACKET_MULTICAST)
		return false;
	if (state->hook != NF_INET_INGRESS)
		return true;
	if (skb->dev->type != ARPHRD_ETHER)
		return !dev_has_header(skb->dev);
	return link_header_len(skb, state) >= ETH_HLEN &&
	       is_valid_ether_addr(eth_hdr(skb)->h_source);
}

static void put_ipv4_header(struct sk_buff *reply, const struct iphdr *asked, u8 protocol, u32 len)
{
	struct iphdr *ip = skb_put(reply, sizeof(*ip));

	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tot_len = htons(sizeof(*ip) + len),
		.frag_off = htons(IP_DF),
		.ttl = HOP_LIMIT,
		.protocol = protocol,
	};
	ip->saddr = asked->daddr;
	ip->daddr = asked->saddr;
	reply->protocol = htons(ETH_P_IP);
}

static void put_ipv6_header(struct sk_buff *reply, const struct ipv6hdr *asked, u8 protocol,
			    u32 len)
{
	struct ipv6hdr *ip = skb_put(reply, sizeof(*ip));

	ip6_flow_hdr(ip, 0, 0);
	ip->payload_len = htons(len);
	ip->nexthdr = protocol;
	ip->hop_limit = HOP_LIMIT;
	ip->saddr = asked->daddr;
	ip->daddr = asked->saddr;
	reply->protocol = htons(ETH_P_IPV6);
}

struct sk_buff *bloom_reply_alloc(const struct sk_buff *request, const struct nf_hook_state *state,
				  u8 protocol, u32 len)
{
	u32 headroom = LL_MAX_HEADER + link_header_len(request, state);
	bool ipv4 = state->pf == NFPROTO_IPV4;
	struct sk_buff *reply;

	if (!has_link_hosts(request, state) ||
	    !(ipv4 ? has_ipv4_hosts(request, state) : has_ipv6_hosts(request, state)))
		return NULL;
	reply = alloc_skb(headroom + sizeof(struct ipv6hdr) + len, GFP_ATOMIC | __GFP_NOWARN);
	if (!reply)
		return NULL;
	skb_reserve(reply, headroom);
	skb_reset_network_header(reply);
	if (ipv4)
		put_ipv4_header(reply, ip_hdr(request), protocol, len);
	else
		put_ipv6_header(reply, ipv6_hdr(request), protocol, len);
	skb_set_transport_header(reply, reply->len);
	skb_put(reply, len);
	return reply;
}

/* The reply seems to come from the request's receiver, and has the request's VLAN tags. */
static void send_on_link(struct sk_buff *reply, const struct sk_buff *request,
			 const struct nf_hook_state *state)
{
	u32 len = link_header_len(request, state);
	struct ethhdr *ethernet;

	if (state->pf == NFPROTO_IPV4)
		ip_send_check(ip_hdr(reply));
	if (len) {
		ethernet = memcpy(skb_push(reply, len), skb_mac_header(request), len);
		ether_addr_copy(ethernet->h_dest, eth_hdr(request)->h_source);
		ether_addr_copy(ethernet->h_source, eth_hdr(request)->h_dest);
		reply->protocol = request->protocol;
	}
	__vlan_hwaccel_copy_tag(reply, request);
	reply->dev = request->dev;
	dev_queue_xmit(reply);
}

static struct dst_entry *route_ipv4(struct sk_buff *reply, struct net *net,
				    const struct net_device *device, u32 mark)
{
	struct flowi4 flow = {
		.flowi4_oif = l3mdev_master_ifindex_rcu(device),
		.flowi4_mark = IP4_REPLY_MARK(net, mark),
		.flowi4_proto = ip_hdr(reply)->protocol,
		.flowi4_flags = FLOWI_FLAG_ANYSRC,
		.saddr = ip_hdr(reply)->saddr,
		.daddr = ip_hdr(reply)->daddr,
	};
	struct rtable *route = ip_route_output_flow(net, &flow, NULL);

	if (IS_ERR(route))
		return NULL;
	if (route->rt_flags & (RTCF_BROADCAST | RTCF_MULTICAST)) {
		ip_rt_put(route);
		return NULL;
	}
	reply->mark = flow.flowi4_mark;
	return &route->dst;
}

static struct dst_entry *route_ipv6(struct sk_buff *reply, struct net *net,
				    const struct net_device *device, u32 mark)
{
#if IS_ENABLED(CONFIG_IPV6)
	bool link_local = ipv6_addr_type(&ipv6_hdr(reply)->daddr) & IPV6_ADDR_LINKLOCAL;
	struct flowi6 flow = {
		.flowi6_oif = link_local && device ? device->ifindex :
						     l3mdev_master_ifindex_rcu(device),
		.flowi6_mark = IP6_REPLY_MARK(net, mark),
		.flowi6_proto = ipv6_hdr(reply)->nexthdr,
		.saddr = ipv6_hdr(reply)->saddr,
		.daddr = ipv6_hdr(reply)->daddr,
	};
	struct dst_entry *route;

	if (nf_ip6_route(net, &route, flowi6_to_flowi(&flow), false))
		return NULL;
	route = xfrm_lookup(net, route, flowi6_to_flowi(&flow), NULL, 0);
	reply->mark = flow.flowi6_mark;
	return IS_ERR(route) ? NULL : route;
#else
	return NULL;
#endif
}

/* A packet that came in from outside cannot rightly have one of this host's addresses as source. */
static bool has_forged_source(const struct dst_entry *route, const struct nf_hook_state *state)
{
	return route->dev->flags & IFF_LOOPBACK && state->in && !(state->in->flags & IFF_LOOPBACK);
}

bool bloom_reply_send(struct sk_buff *reply, const struct sk_buff *request,
		      const struct nf_hook_state *state)
{
	const struct net_device *device = state->in ? state->in : state->out;
	bool ipv4 = state->pf == NFPROTO_IPV4;
	struct dst_entry *route;

	if (state->hook == NF_INET_INGRESS) {
		send_on_link(reply, request, state);
		return true;
	}
	route = ipv4 ? route_ipv4(reply, state->net, device, request->mark) :
		       route_ipv6(reply, state->net, device, request->mark);
	skb_dst_set(reply, route);
	if (!route || has_forged_source(route, state)) {
		kfree_skb(reply);
		return false;
	}

	/* Tracking would take a reply to a packet that it has not seen for a new connection. */
	if (skb_nfct(request))
		nf_ct_attach(reply, request);
	else
		skb_set_nfct(reply, IP_CT_UNTRACKED);
	if (ipv4)
		ip_local_out(state->net, NULL, reply);
	else
		ip6_local_out(state->net, NULL, reply);
	return true;
}
