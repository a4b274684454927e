// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.BloomFilterAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * What it means to compute the small side a second time: whether the keys are the same, and whether
 * it is cheap. The filter and the join each read that side, and a lost executor makes Spark compute
 * it again. A key that only the join saw would lose its rows, so whatever is not known to be
 * repeatable is taken not to be.
 */
final class Rereading {
	/** The rows of these depend on their expressions and input, but not on its order. */
	private static final List<Class<?>> ORDERLESS = List.of(
		Filter.class, Join.class, Generate.class, Expand.class, Sort.class,
		RepartitionOperation.class, RebalancePartitions.class, BaseEvalPython.class,
		BloomProbe.class);

	private static final List<Class<?>> EXACT_AGGREGATES = List.of(
		Count.class, Min.class, Max.class, BloomFilterAggregate.class);

	private Rereading() {
	}

	/** Whether {@code key} has the same values in each run of {@code plan}. */
	static boolean isRepeatable(LogicalPlan plan, Expression key) {
		return !key.exists(PlanExpression.class::isInstance) && repeats(key) &&
		       isRepeatable(plan, key.references());
	}

	private static boolean isRepeatable(LogicalPlan plan) {
		return isRepeatable(plan, plan.outputSet());
	}

	/** Whether each run of {@code plan} has the same values in the columns {@code needed}. */
	private static boolean isRepeatable(LogicalPlan plan, AttributeSet needed) {
		if (!Scala.stream(plan.subqueries()).allMatch(Rereading::isRepeatable))
			return false;
		if (plan instanceof Project project)
			return repeats(plan, only(project.projectList(), needed), Scala.NO_COLUMNS);
		if (plan instanceof Aggregate aggregate)
			return repeats(plan, Stream.concat(
				Scala.stream(aggregate.groupingExpressions()),
				only(aggregate.aggregateExpressions(), needed)), Scala.NO_COLUMNS);
		if (plan instanceof Union)
			return Scala.stream(plan.children()).allMatch(
				child -> isRepeatable(child, byPosition(plan, needed, child)));
		// A sample has a seed, so it depends only on the order, which a scan keeps.
		if (plan instanceof Sample sample)
			return isCheap(sample.child()) && isRepeatable(sample.child(), needed) &&
			       !sample.exists(InMemoryRelation.class::isInstance);
		if (plan instanceof LogicalRDD scan)
			return scan.rdd().isCheckpointed() || !DeterministicLevel.INDETERMINATE()
				.equals(scan.rdd().outputDeterministicLevel());
		// Spark computes a lost part of a cache again.
		if (plan instanceof InMemoryRelation cache)
			return origin(cache.cachedPlan()).exists(Rereading::isRepeatable);
		if (plan instanceof LeafNode)
			return !(plan instanceof CTERelationRef);
		return isAny(plan, ORDERLESS) &&
		       repeats(plan, Scala.stream(plan.expressions()), needed);
	}

	/** Returns the optimized plan that {@code plan} was made from. */
	private static Option<LogicalPlan> origin(SparkPlan plan) {
		if (plan instanceof AdaptiveSparkPlanExec adaptive)
			return origin(adaptive.inputPlan());
		if (plan.logicalLink().isEmpty() && plan.children().size() == 1)
			return origin(plan.children().head());
		return plan.logicalLink();
	}

	/**
	 * Whether {@code plan} only scans stored rows. Scanning their keys again then costs less
	 * than reading whole rows from the join's shuffle.
	 */
	static boolean isCheap(LogicalPlan plan) {
		if (plan instanceof Project || plan instanceof Filter)
			return Scala.stream(plan.expressions()).noneMatch(Rereading::isOpaque) &&
			       isCheap(plan.children().head());
		if (plan instanceof LogicalRelation scan)
			return scan.relation() instanceof HadoopFsRelation files &&
			       isAny(files.fileFormat(),
				     List.of(ParquetFileFormat.class, OrcFileFormat.class));
		if (plan instanceof InMemoryRelation cache)
			return cache.cacheBuilder().isCachedColumnBuffersLoaded();
		if (plan instanceof LogicalRDD scan)
			return scan.rdd().isCheckpointed();
		return plan instanceof Range || plan instanceof LocalRelation;
	}

	/** Whether {@code expression} runs a user's function or another query. */
	private static boolean isOpaque(Expression expression) {
		return expression.exists(part -> part instanceof UserDefinedExpression ||
						 part instanceof PlanExpression);
	}

	/** Whether {@code expressions} repeat, and the columns that {@code plan} passes on too. */
	private static boolean repeats(LogicalPlan plan, Stream<Expression> expressions,
				       AttributeSet passedOn) {
		List<Expression> all = expressions.toList();
		AttributeSet inputs = AttributeSet.apply(Scala.seq(all)).$plus$plus(passedOn);

		return all.stream().allMatch(Rereading::repeats) &&
		       Scala.stream(plan.children()).allMatch(child -> isRepeatable(child, inputs));
	}

	private static boolean repeats(Expression expression) {
		return expression.deterministic() && !expression.exists(Rereading::needsOrder);
	}

	private static boolean needsOrder(Expression expression) {
		// Floating-point addition rounds differently in another order.
		if (expression instanceof Sum || expression instanceof Average)
			return List.of(DataTypes.FloatType, DataTypes.DoubleType)
				.contains(expression.children().head().dataType());
		return expression instanceof AggregateFunction &&
		       !isAny(expression, EXACT_AGGREGATES);
	}

	private static Stream<Expression> only(Seq<NamedExpression> columns, AttributeSet needed) {
		return Scala.stream(columns).filter(needed::contains).map(Expression.class::cast);
	}

	private static AttributeSet byPosition(LogicalPlan union, AttributeSet needed,
					       LogicalPlan child) {
		return AttributeSet.apply(Scala.seq(IntStream.range(0, union.output().size())
			.filter(i -> needed.contains(union.output().apply(i)))
			.<Expression>mapToObj(child.output()::apply).toList()));
	}

	private static boolean isAny(Object object, List<Class<?>> classes) {
		return classes.stream().anyMatch(type -> type.isInstance(object));
	}
}
