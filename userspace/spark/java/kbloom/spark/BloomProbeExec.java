// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.List;
import java.util.Map;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.BinaryExecNode;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The operator that passes on the rows of {@code big} whose {@code hash} may be in the filter that
 * {@code build} broadcasts.
 *
 * <p>Testing keys in batches is quickest, but means copying each row into a {@link RowBatch}. The
 * generated code therefore tests wide rows one by one, and reads their other columns only if they
 * pass. Where Spark generates no code, the rows are whole already and always go in batches.
 */
public final class BloomProbeExec extends MeteredExec implements BinaryExecNode, CodegenSupport {
	private static final long serialVersionUID = 1;

	/** A row is wide if Spark expects more than this many bytes beside its keys. */
	private static final int NARROW_BYTES = 48;

	private final SparkPlan big;
	private final SparkPlan build;
	private final Expression hash;

	private transient CodegenSupport parent;
	/** The generated code's names for the prober, the batch and the function that drains it. */
	private transient String prober, batch, drain;

	public BloomProbeExec(SparkPlan big, SparkPlan build, Expression hash) {
		this.big = big;
		this.build = build;
		this.hash = hash;
	}

	@Override
	public List<?> fields() {
		return List.of(big, build, hash);
	}

	@Override
	public SparkPlan left() {
		return big;
	}

	@Override
	public SparkPlan right() {
		return build;
	}

	@Override
	public Seq<SparkPlan> children() {
		return BinaryExecNode.super.children();
	}

	@Override
	public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
		return BinaryExecNode.super.withNewChildrenInternal(children);
	}

	@Override
	public SparkPlan withNewChildrenInternal(SparkPlan left, SparkPlan right) {
		return new BloomProbeExec(left, right, hash);
	}

	@Override
	public Seq<Attribute> output() {
		return big.output();
	}

	@Override
	public Partitioning outputPartitioning() {
		return big.outputPartitioning();
	}

	@Override
	public Seq<SortOrder> outputOrdering() {
		return big.outputOrdering();
	}

	@Override
	Map<String, SQLMetric> createMetrics() {
		return Map.of("tested", SQLMetrics.createMetric(sparkContext(), "rows tested"),
			      "dropped", SQLMetrics.createMetric(sparkContext(), "rows dropped"));
	}

	private Prober.Source source() {
		return new Prober.Source(build.executeBroadcast(), longMetric("tested"),
					 longMetric("dropped"));
	}

	private boolean isWide() {
		return Scala.stream(output()).filter(column -> !hash.references().contains(column))
			.mapToInt(column -> column.dataType().defaultSize()).sum() > NARROW_BYTES;
	}

	private Expression boundHash() {
		return Scala.bind(hash, output());
	}

	@Override
	public RDD<InternalRow> doExecute() {
		Prober.Source source = source();
		Expression bound = boundHash();
		int columns = output().size();

		return big.execute().toJavaRDD().mapPartitions(
			rows -> new RowBatch(source.open(), columns)
				.filter(rows, UnsafeProjection.create(bound)), true).rdd();
	}

	@Override
	public CodegenSupport parent() {
		return parent;
	}

	@Override
	public void parent_$eq(CodegenSupport newParent) {
		parent = newParent;
	}

	@Override
	public Seq<RDD<InternalRow>> inputRDDs() {
		return ((CodegenSupport) big).inputRDDs();
	}

	/** One row of input can release a whole batch. */
	@Override
	public boolean needCopyResult() {
		return !isWide() || ((CodegenSupport) big).needCopyResult();
	}

	/** A batch takes its input as one row, not as columns. */
	@Override
	public AttributeSet usedInputs() {
		return isWide() ? hash.references() : Scala.NO_COLUMNS;
	}

	@Override
	public String doProduce(CodegenContext context) {
		String source = context.addReferenceObj("source", source(), null);

		prober = context.addMutableState(Prober.class.getName(), "prober",
			name -> "%s = %s.open();".formatted(name, source), true, true);
		if (isWide())
			return ((CodegenSupport) big).produce(context, this);
		return produceBatches(context);
	}

	@Override
	public String doConsume(CodegenContext context, Seq<ExprCode> columns, ExprCode row) {
		return isWide() ? consumeSingly(context, columns) : consumeIntoBatch(context, row);
	}

	private String consumeSingly(CodegenContext context, Seq<ExprCode> columns) {
		String passes = context.freshName("passes");
		ExprCode key = boundHash().genCode(context);

		return """
			boolean %1$s = %2$s.skips();
			if (!%1$s) {
			  %3$s
			  %1$s = %2$s.test(%4$s);
			}
			if (%1$s) {
			  %5$s
			}
			""".formatted(passes, prober, key.code(), key.value(),
				      consume(context, columns, null));
	}

	/** The input's loop is a function of its own, so that the last batch follows its return. */
	private String produceBatches(CodegenContext context) {
		String type = RowBatch.class.getName();
		String done = context.addMutableState("boolean", "done", name -> "", false, true);
		String row = context.freshName("survivor");

		batch = context.addMutableState(type, "batch",
			name -> "%s = new %s(%s, %s);".formatted(name, type, prober,
								 output().size()), true, true);
		drain = addFunction(context, "drain", "", """
			UnsafeRow %1$s;
			while ((%1$s = %2$s.next()) != null) {
			  %3$s
			}""".formatted(row, batch, consume(context, null, row)));
		String read = addFunction(context, "read", "int partitionIndex",
					  ((CodegenSupport) big).produce(context, this));
		return """
			if (!%1$s) {
			  %2$s(partitionIndex);
			  %3$s
			  %1$s = true;
			  %4$s.test();
			  %5$s();
			  %3$s
			}""".formatted(done, read, shouldStopCheckCode(), batch, drain);
	}

	private String consumeIntoBatch(CodegenContext context, ExprCode input) {
		String row = context.freshName("row");

		context.INPUT_ROW_$eq(row);
		context.currentVars_$eq(null);
		ExprCode key = boundHash().genCode(context);
		return """
			%1$s
			UnsafeRow %2$s = (UnsafeRow) %3$s;
			if (!%4$s.bypass(%2$s)) {
			  %5$s
			  %4$s.add(%2$s, %6$s);
			}
			if (%4$s.hasNext()) %7$s();
			""".formatted(input.code(), row, input.value(), batch, key.code(),
				      key.value(), drain);
	}

	private static String addFunction(CodegenContext context, String title, String parameters,
					  String body) {
		String name = context.freshName(title);

		return context.addNewFunction(name, """
			private void %s(%s) throws java.io.IOException {
			  %s
			}""".formatted(name, parameters, body), false);
	}
}
