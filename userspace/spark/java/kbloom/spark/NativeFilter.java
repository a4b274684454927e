// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.lang.annotation.Native;

/**
 * A filter of libkbloom, through jni.c. Any number of threads may test it while none changes it.
 * A failure throws IllegalStateException with the library's message.
 */
final class NativeFilter implements AutoCloseable {
	/** The most keys in one call. */
	@Native
	static final int BATCH = 2048;

	static {
		NativeLibrary.load();
	}

	/** The struct kbloom, or zero once it is closed. */
	private long handle;

	private NativeFilter(long handle) {
		this.handle = handle;
	}

	static NativeFilter create(long capacity, double error) {
		return new NativeFilter(open(capacity, error));
	}

	static NativeFilter fromImage(byte[] image) {
		return new NativeFilter(load(image));
	}

	byte[] image() {
		return save(handle());
	}

	void unite(NativeFilter other) {
		merge(handle(), other.handle());
	}

	void add(long[] keys, int count) {
		addLongs(handle(), keys, count);
	}

	/** Adds keys that lie end to end in {@code text}. */
	void add(byte[] text, int[] ends, int count) {
		addTexts(handle(), text, ends, count);
	}

	boolean test(long key) {
		return testLong(handle(), key);
	}

	/** Stores the indices of the keys that may be there, and returns how many those are. */
	int test(long[] keys, int count, int[] indices) {
		return testLongs(handle(), keys, count, indices);
	}

	@Override
	public void close() {
		free(handle);
		handle = 0;
	}

	private long handle() {
		if (handle == 0)
			throw new IllegalStateException("the filter is closed");
		return handle;
	}

	/** The size of the filter that create() would make, or Long.MAX_VALUE if it would fail. */
	static native long bytesFor(long capacity, double error);

	private static native long open(long capacity, double error);
	private static native long load(byte[] image);
	private static native byte[] save(long handle);
	private static native void merge(long into, long from);
	private static native void addLongs(long handle, long[] keys, int count);
	private static native void addTexts(long handle, byte[] text, int[] ends, int count);
	private static native boolean testLong(long handle, long key);
	private static native int testLongs(long handle, long[] keys, int count, int[] indices);
	private static native void free(long handle);
}
