// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.Iterator;
import java.util.List;
import java.util.Map;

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
		JavaRDD<InternalRow> rows = child.execute().toJavaRDD();
		Expression bound = Scala.bind(hash, child.output());
		long keys = rows.count();
		byte[] image = {};

		if (NativeFilter.bytesFor(keys, error) <= maxBytes())
			image = FilterJob.run(rows, keys, error,
					      (part, some) -> fill(part, some, bound));

		longMetric("keys").set(keys);
		longMetric("bytes").set(image.length);
		SQLMetrics.postDriverMetricUpdates(
			sparkContext(), context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
			metrics().values().toSeq());
		return (Broadcast<T>) context.broadcast(image);
	}

	private long maxBytes() {
		long heap = Runtime.getRuntime().maxMemory();

		if (!sparkContext().isLocal())
			heap = Math.min(heap, (long) sparkContext().executorMemory() << 20);
		return Math.min(heap / HEAP_SHARE, MAX_BYTES);
	}

	private static void fill(NativeFilter filter, Iterator<InternalRow> rows, Expression hash) {
		UnsafeProjection hasher = UnsafeProjection.create(hash);
		long[] hashes = new long[NativeFilter.BATCH];

		while (rows.hasNext()) {
			int count = 0;

			do {
				hashes[count++] = hasher.apply(rows.next()).getLong(0);
			} while (count < hashes.length && rows.hasNext());
			filter.add(hashes, count);
		}
	}
}
