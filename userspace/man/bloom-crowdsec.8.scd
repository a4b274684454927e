bloom-crowdsec(8)

# NAME

bloom-crowdsec - turn CrowdSec's decisions into bans

# SYNOPSIS

*bloom-crowdsec*

*bloom-crowdsec* *add*|*del* _value_ _seconds_ _reason_ _json_

# DESCRIPTION

CrowdSec's custom bouncer runs this script. Name it in
_/etc/crowdsec/bouncers/crowdsec-custom-bouncer.yaml.local_:

```
bin_path: /usr/sbin/bloom-crowdsec
feed_via_stdin: true
total_retries: -1
```

The script then reads a decision in JSON from each line of standard input, and
applies them in batches. Without *feed_via_stdin* the bouncer starts it once for
each decision, which is too slow for the community's list.

A decision of the type *ban* on an address or a range becomes a ban in the
blocklist *crowdsec*, with its scenario as the comment. Other decisions are
ignored. If there is no such list, the script makes it, with a rule that drops
its addresses on the input hook. It leaves the rules of an existing list alone.

# ENVIRONMENT

*BLOOM_LIST*
	Another name for the list.

# EXIT STATUS

0 for success, and 2 if a decision could not be read or applied. Each of those
is reported on standard error, and the others are still applied.

# SEE ALSO

*bloomctl*(1)
