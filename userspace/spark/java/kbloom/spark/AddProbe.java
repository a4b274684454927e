// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.CollationAwareXxHash64;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.optimizer.InjectRuntimeFilter;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import scala.Option;
import scala.PartialFunction;
import scala.collection.immutable.Seq;

/**
 * The optimizer's rule that gives a hinted join its filter, where one is safe and can pay.
 *
 * <p>It runs after Spark's own rules, so the join's keys already have their casts and padding. The
 * filter holds Spark's hash of those keys. Like the hash that sends rows to their partition, it
 * is equal for keys that compare equal, whatever their collation, and for each NaN and zero.
 */
final class AddProbe extends Rule<LogicalPlan> {
	static final AddProbe INSTANCE = new AddProbe();

	@Override
	public LogicalPlan apply(LogicalPlan plan) {
		// Spark may yet rewrite a subquery, so it is left until its whole query comes here.
		if (plan instanceof Subquery)
			return plan;
		return plan.transformUpWithSubqueries(
			PartialFunction.fromFunction(AddProbe::visit));
	}

	private static LogicalPlan visit(LogicalPlan plan) {
		if (!(plan instanceof Join join && join.hint().leftHint().isDefined() &&
		      join.hint().leftHint().get() instanceof BloomHint hint))
			return plan;

		// The rule runs until the plan stops changing, so the hint has to go.
		var usersHint = hint.strategy().map(choice -> new HintInfo(Option.apply(choice)));
		var hints = new JoinHint(usersHint, join.hint().rightHint());

		return withFilter(copy(join, join.left(), hints), hint.error);
	}

	/** Returns {@code join} itself if it has to go without a filter. */
	private static Join withFilter(Join join, double error) {
		var parts = ExtractEquiJoinKeys.unapply(join);

		if (parts.isEmpty() || join.joinType() != Inner$.MODULE$ || join.isStreaming() ||
		    InjectRuntimeFilter.canPlanAsBroadcastHashJoin(join, join.conf()))
			return join;

		Seq<Expression> smallKeys = parts.get()._3();
		Expression bigHash = new CollationAwareXxHash64(parts.get()._2());
		Expression smallHash = new CollationAwareXxHash64(smallKeys);
		// Adaptive execution tells the nodes of a plan apart by their identity.
		LogicalPlan small = join.right().clone();

		if (!Rereading.isRepeatable(small, smallHash))
			return join;
		if (Rereading.isCheap(small)) {
			Alias hash = alias(smallHash);

			small = ColumnPruning.apply(new Project(Scala.seq(List.of(hash)), small));
			smallHash = hash.toAttribute();
			smallKeys = Scala.seq(List.of());
		}

		var probe = new BloomProbe(join.left(), small, bigHash, smallHash, smallKeys,
					   error);
		Join filtered = copy(join, deferColumns(probe), join.hint());

		return smallKeys.isEmpty() || SharedShuffle.isCertain(filtered) ? filtered : join;
	}

	private static Join copy(Join join, LogicalPlan big, JoinHint hints) {
		return join.copy(big, join.right(), join.joinType(), join.condition(), hints);
	}

	private static Alias alias(Expression hash) {
		Seq<String> none = Scala.seq(List.of());

		return new Alias(hash, "hash", NamedExpression.newExprId(), none, Option.empty(),
				 none);
	}

	/** Lets the big side compute its other columns only for the rows that pass the filter. */
	private static LogicalPlan deferColumns(BloomProbe probe) {
		if (!(probe.left() instanceof Project project) ||
		    !Scala.stream(project.expressions()).allMatch(Expression::deterministic))
			return probe;

		var before = new LinkedHashSet<NamedExpression>();
		var after = new ArrayList<NamedExpression>();

		Scala.stream(project.projectList()).forEach(column -> {
			if (column instanceof Alias alias &&
			    !probe.bigHash.references().contains(column)) {
				Scala.stream(alias.references().toSeq()).forEach(before::add);
				after.add(column);
			} else {
				before.add(column);
				after.add(column.toAttribute());
			}
		});
		var inputs = new Project(Scala.seq(List.copyOf(before)), project.child());
		return new Project(Scala.seq(after),
				   probe.withNewChildrenInternal(inputs, probe.right()));
	}
}
