// SPDX-License-Identifier: MIT
/*
 * The native methods of NativeFilter.java. Arrays are copied rather than pinned, because a pinned
 * array holds up the garbage collector for all of an executor's tasks.
 */
#include <kbloom.h>
#include <stdint.h>
#include <stdlib.h>

#include "kbloom_spark_NativeFilter.h"

#define METHOD(name)	Java_kbloom_spark_NativeFilter_##name
#define BATCH		kbloom_spark_NativeFilter_BATCH

/* The longest array that every JVM can make. */
#define MAX_ARRAY	(INT32_MAX - 8)

static struct kbloom *filter_of(jlong handle)
{
	return (struct kbloom *)(intptr_t)handle;
}

static void throw(JNIEnv *env, const char *message)
{
	jclass type = (*env)->FindClass(env, "java/lang/IllegalStateException");

	if (type)
		(*env)->ThrowNew(env, type, message);
}

/* Turns an error of the library into an exception, and returns whether there was one. */
static bool failed(JNIEnv *env, int err)
{
	if (err < 0)
		throw(env, kbloom_error());
	return err < 0;
}

static bool fits_batch(JNIEnv *env, jint count)
{
	if (count >= 0 && count <= BATCH)
		return true;
	throw(env, "too many keys for one batch");
	return false;
}

static struct bloom_params params_for(jlong capacity, jdouble error)
{
	/* A capacity of zero would ask for a growing filter. */
	return (struct bloom_params){ .capacity = capacity ?: 1, .error = KBLOOM_RATE(error) };
}

jlong METHOD(bytesFor)(JNIEnv *env, jclass type, jlong capacity, jdouble error)
{
	struct bloom_params params = params_for(capacity, error);
	struct bloom_info info;

	return kbloom_plan(&params, &info) ? INT64_MAX : (jlong)info.bytes;
}

jlong METHOD(open)(JNIEnv *env, jclass type, jlong capacity, jdouble error)
{
	struct bloom_params params = params_for(capacity, error);
	struct kbloom *filter;

	return failed(env, kbloom_new(&filter, &params)) ? 0 : (intptr_t)filter;
}

jlong METHOD(load)(JNIEnv *env, jclass type, jbyteArray array)
{
	jbyte *image = (*env)->GetByteArrayElements(env, array, nullptr);
	struct kbloom *filter;
	int err;

	if (!image) {
		throw(env, "out of memory for a filter's image");
		return 0;
	}
	err = kbloom_import(&filter, image, (*env)->GetArrayLength(env, array));
	(*env)->ReleaseByteArrayElements(env, array, image, JNI_ABORT);
	return failed(env, err) ? 0 : (intptr_t)filter;
}

jbyteArray METHOD(save)(JNIEnv *env, jclass type, jlong handle)
{
	jbyteArray array = nullptr;
	void *image;
	size_t size;

	if (failed(env, kbloom_export(filter_of(handle), &image, &size)))
		return nullptr;
	if (size > MAX_ARRAY)
		throw(env, "the filter is over the 2 GiB of a Java array; raise the error");
	else
		array = (*env)->NewByteArray(env, size);
	if (array)
		(*env)->SetByteArrayRegion(env, array, 0, size, image);
	free(image);
	return array;
}

void METHOD(merge)(JNIEnv *env, jclass type, jlong into, jlong from)
{
	failed(env, kbloom_merge(filter_of(into), filter_of(from), BLOOM_LOAD_UNION));
}

/* Copies @count keys to @keys, and makes them the @batch. Returns false after an exception. */
static bool take_longs(JNIEnv *env, jlongArray array, jint count, jlong keys[BATCH],
		       struct kbloom_batch *batch)
{
	if (!fits_batch(env, count))
		return false;
	(*env)->GetLongArrayRegion(env, array, 0, count, keys);
	batch->data = keys;
	batch->data_size = count * sizeof(*keys);
	batch->key_size = sizeof(*keys);
	batch->count = count;
	return !(*env)->ExceptionCheck(env);
}

void METHOD(addLongs)(JNIEnv *env, jclass type, jlong handle, jlongArray array, jint count)
{
	struct kbloom_batch batch = {};
	jlong keys[BATCH];

	if (take_longs(env, array, count, keys, &batch))
		failed(env, kbloom_add_batch(filter_of(handle), &batch));
}

jboolean METHOD(testLong)(JNIEnv *env, jclass type, jlong handle, jlong key)
{
	int result = kbloom_test(filter_of(handle), &key, sizeof(key));

	return !failed(env, result) && result;
}

jint METHOD(testLongs)(JNIEnv *env, jclass type, jlong handle, jlongArray array, jint count,
		       jintArray indices)
{
	bool hits[BATCH];
	struct kbloom_batch batch = { .results = hits };
	jint found[BATCH], passed = 0;
	jlong keys[BATCH];

	if (!take_longs(env, array, count, keys, &batch) ||
	    failed(env, kbloom_test_batch(filter_of(handle), &batch)))
		return 0;
	/* This loop has no branch on a result, which the CPU could not predict. */
	for (jint i = 0; i < count; i++) {
		found[passed] = i;
		passed += hits[i];
	}
	(*env)->SetIntArrayRegion(env, indices, 0, passed, found);
	return passed;
}

void METHOD(addTexts)(JNIEnv *env, jclass type, jlong handle, jbyteArray array, jintArray end_array,
		      jint count)
{
	struct bloom_span spans[BATCH];
	struct kbloom_batch batch = { .spans = spans, .count = count };
	jint ends[BATCH];
	jbyte *text;
	int err;

	if (!fits_batch(env, count))
		return;
	(*env)->GetIntArrayRegion(env, end_array, 0, count, ends);
	if ((*env)->ExceptionCheck(env))
		return;
	for (jint i = 0, start = 0; i < count; start = ends[i++])
		spans[i] = (struct bloom_span){ .offset = start, .len = ends[i] - start };

	text = (*env)->GetByteArrayElements(env, array, nullptr);
	if (!text) {
		throw(env, "out of memory for a batch of keys");
		return;
	}
	batch.data = text;
	batch.data_size = (*env)->GetArrayLength(env, array);
	err = kbloom_add_batch(filter_of(handle), &batch);
	(*env)->ReleaseByteArrayElements(env, array, text, JNI_ABORT);
	failed(env, err);
}

void METHOD(free)(JNIEnv *env, jclass type, jlong handle)
{
	kbloom_close(filter_of(handle));
}
