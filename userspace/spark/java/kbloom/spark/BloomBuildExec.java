// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.physical.ClusteredDistribution;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.storage.StorageLevel;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The operator that builds the filter of {@code hash}, and broadcasts its image. The image is empty
 * if the filter would be too large for the heaps that it has to pass through.
 *
 * <p>With {@code shuffleKeys} it asks for the same shuffle of the small side as the join does.
 * Spark then runs that shuffle once for both, so a costly or changing source is read once.
 */
public final class BloomBuildExec extends MeteredExec implements UnaryExecNode {
	private static final long serialVersionUID = 1;

	/** Building has several copies of the image on a heap at once. */
	private static final int HEAP_SHARE = 16;
	private static final long MAX_BYTES = 512 << 20;

	private final SparkPlan child;
	private final Expression hash;
	private final Seq<Expression> shuffleKeys;
	private final double error;

	public BloomBuildExec(SparkPlan child, Expression hash, Seq<Expression> shuffleKeys,
			      double error) {
		this.child = child;
		this.hash = hash;
		this.shuffleKeys = shuffleKeys;
		this.error = error;
	}

	@Override
	public List<?> fields() {
		return List.of(child, hash, shuffleKeys, error);
	}

	@Override
	public SparkPlan child() {
		return child;
	}

	@Override
	public Seq<SparkPlan> children() {
		return UnaryExecNode.super.children();
	}

	@Override
	public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
		return UnaryExecNode.super.withNewChildrenInternal(children);
	}

	@Override
	public SparkPlan withNewChildInternal(SparkPlan newChild) {
		return new BloomBuildExec(newChild, hash, shuffleKeys, error);
	}

	@Override
	public Seq<Attribute> output() {
		return Scala.seq(List.of());
	}

	@Override
	public Seq<Distribution> requiredChildDistribution() {
		if (shuffleKeys.isEmpty())
			return super.requiredChildDistribution();
		return Scala.seq(List.of(new ClusteredDistribution(
			shuffleKeys, ClusteredDistribution.apply$default$2(), Option.empty())));
	}

	@Override
	Map<String, SQLMetric> createMetrics() {
		return Map.of(
			"keys", SQLMetrics.createMetric(sparkContext(), "number of keys"),
			"bytes", SQLMetrics.createSizeMetric(sparkContext(), "filter size", 0));
	}

	@Override
	public RDD<InternalRow> doExecute() {
		throw new UnsupportedOperationException("BloomBuild gives a broadcast, not rows");
	}

	/** Spark calls this once, and keeps the result. */
	@Override
	@SuppressWarnings("unchecked")
	public <T> Broadcast<T> doExecuteBroadcast() {
		var context = JavaSparkContext.fromSparkContext(sparkContext());
		Expression bound = Scala.bind(hash, child.output());
		JavaRDD<long[]> hashes = child.execute().toJavaRDD().mapPartitions(
			rows -> batches(rows, UnsafeProjection.create(bound)));
		byte[] image;

		// The size depends on the count. Keeping the hashes saves reading the rows twice.
		try {
			image = imageOf(hashes.persist(StorageLevel.MEMORY_AND_DISK()));
		} finally {
			hashes.unpersist(false);
		}
		longMetric("bytes").set(image.length);
		SQLMetrics.postDriverMetricUpdates(
			sparkContext(), context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
			metrics().values().toSeq());
		return (Broadcast<T>) context.broadcast(image);
	}

	private byte[] imageOf(JavaRDD<long[]> hashes) {
		long keys = hashes.aggregate(0L, (sum, batch) -> sum + batch.length, Long::sum);

		longMetric("keys").set(keys);
		if (NativeFilter.bytesFor(keys, error) > maxBytes())
			return new byte[0];
		return FilterJob.run(hashes, keys, error, (filter, batches) ->
			batches.forEachRemaining(batch -> filter.add(batch, batch.length)));
	}

	private long maxBytes() {
		long heap = Runtime.getRuntime().maxMemory();

		if (!sparkContext().isLocal())
			heap = Math.min(heap, (long) sparkContext().executorMemory() << 20);
		return Math.min(heap / HEAP_SHARE, MAX_BYTES);
	}

	private static Iterator<long[]> batches(Iterator<InternalRow> rows, UnsafeProjection hash) {
		return Stream.generate(() -> nextHashes(rows, hash))
			.takeWhile(batch -> batch.length > 0).iterator();
	}

	private static long[] nextHashes(Iterator<InternalRow> rows, UnsafeProjection hash) {
		long[] batch = new long[NativeFilter.BATCH];
		int count = 0;

		while (count < batch.length && rows.hasNext())
			batch[count++] = hash.apply(rows.next()).getLong(0);
		return count < batch.length ? Arrays.copyOf(batch, count) : batch;
	}
}
