// SPDX-License-Identifier: MIT
/* A watcher that comes and goes while rules match and lists are reloaded. */
#include "stress.h"

static int check_source(void *context, const struct kbloom_source_info *source)
{
	EXPECT(source->blocks + source->allows < 1'000'000);
	return 0;
}

void watch_events(u64 *state)
{
	const struct kbloom_event *event;
	struct kbloom_watch *watch;
	struct kbloom *list;
	int ret;

	EXPECT(!kbloom_watch_new(&watch, random_below(state, 2) ? "bad" : NULL));
	usleep(random_below(state, 300000));
	for (u32 left = random_below(state, 50); left; left--) {
		ret = kbloom_watch_next(watch, false, &event);
		EXPECT(ret >= 0);
		EXPECT(!ret || event->missed ||
		       (event->rule && *event->list && *event->dst.address));
	}
	kbloom_watch_free(watch);

	EXPECT(!kbloom_open(&list, "bad", KBLOOM_READ));
	EXPECT(!kbloom_each_source(list, check_source, NULL));
	kbloom_close(list);
}
