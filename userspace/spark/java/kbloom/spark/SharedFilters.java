// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.IdentityHashMap;
import java.util.Map;

import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/**
 * The filters that an executor's tasks are testing. Tasks that run at once share one copy, and the
 * last to end frees it, so no native memory waits for the garbage collector.
 */
final class SharedFilters {
	private static final class Entry {
		final NativeFilter filter;
		int tasks;

		Entry(byte[] image) {
			filter = NativeFilter.fromImage(image);
		}
	}

	private static final Map<byte[], Entry> OPEN = new IdentityHashMap<>();

	private SharedFilters() {
	}

	/** Returns the filter of a broadcast image. It lasts until the calling task ends in any way. */
	static NativeFilter forTask(byte[] image) {
		NativeFilter filter = acquire(image);
		TaskCompletionListener release = task -> release(image);

		TaskContext.get().addTaskCompletionListener(release);
		return filter;
	}

	private static synchronized NativeFilter acquire(byte[] image) {
		Entry entry = OPEN.computeIfAbsent(image, Entry::new);

		entry.tasks++;
		return entry.filter;
	}

	private static synchronized void release(byte[] image) {
		if (--OPEN.get(image).tasks == 0)
			OPEN.remove(image).filter.close();
	}
}
