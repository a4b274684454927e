// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.IdentityHashMap;
import java.util.Map;

import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/**
 * One task's use of the filter of a broadcast image. An executor's tasks that run at once share one
 * native copy, and the last to end frees it, so no native memory waits for the garbage collector.
 */
final class FilterLease implements TaskCompletionListener {
	private static final class Shared {
		final NativeFilter filter;
		int leases;

		Shared(byte[] image) {
			filter = NativeFilter.fromImage(image);
		}
	}

	private static final Map<byte[], Shared> OPEN = new IdentityHashMap<>();

	private final byte[] image;
	private NativeFilter filter;

	private FilterLease(byte[] image) {
		this.image = image;
		filter = acquire(image);
	}

	/** Returns a lease that lasts until the calling task ends in any way. */
	static FilterLease forTask(byte[] image) {
		var lease = new FilterLease(image);

		TaskContext.get().addTaskCompletionListener(lease);
		return lease;
	}

	synchronized boolean test(long key) {
		return filter().test(key);
	}

	synchronized int test(long[] keys, int count, int[] indices) {
		return filter().test(keys, count, indices);
	}

	/**
	 * Callers hold the lock, so that a thread that outlives its task, such as the one that
	 * feeds a pipe, cannot read freed memory.
	 */
	private NativeFilter filter() {
		if (filter == null)
			throw new IllegalStateException("the filter's task has ended");
		return filter;
	}

	@Override
	public synchronized void onTaskCompletion(TaskContext task) {
		filter = null;
		release(image);
	}

	private static synchronized NativeFilter acquire(byte[] image) {
		Shared shared = OPEN.computeIfAbsent(image, Shared::new);

		shared.leases++;
		return shared.filter;
	}

	private static synchronized void release(byte[] image) {
		if (--OPEN.get(image).leases == 0)
			OPEN.remove(image).filter.close();
	}
}
