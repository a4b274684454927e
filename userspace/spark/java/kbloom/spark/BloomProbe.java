// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.List;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.BinaryNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The logical plan of the rows of {@code big} whose hash may be among those of {@code small}.
 * {@link BloomBuildExec} explains {@code shuffleKeys}.
 */
public final class BloomProbe extends LogicalPlan implements BinaryNode, Scala.CaseClass {
	private final LogicalPlan big;
	private final LogicalPlan small;
	final Expression bigHash;
	final Expression smallHash;
	final Seq<Expression> shuffleKeys;
	final double error;

	public BloomProbe(LogicalPlan big, LogicalPlan small, Expression bigHash,
			  Expression smallHash, Seq<Expression> shuffleKeys, double error) {
		this.big = big;
		this.small = small;
		this.bigHash = bigHash;
		this.smallHash = smallHash;
		this.shuffleKeys = shuffleKeys;
		this.error = error;
	}

	@Override
	public List<?> fields() {
		return List.of(big, small, bigHash, smallHash, shuffleKeys, error);
	}

	@Override
	public boolean equals(Object other) {
		return sameFields(other);
	}

	@Override
	public LogicalPlan left() {
		return big;
	}

	@Override
	public LogicalPlan right() {
		return small;
	}

	@Override
	public Seq<LogicalPlan> children() {
		return BinaryNode.super.children();
	}

	@Override
	public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
		return BinaryNode.super.withNewChildrenInternal(children);
	}

	@Override
	public LogicalPlan withNewChildrenInternal(LogicalPlan left, LogicalPlan right) {
		return new BloomProbe(left, right, bigHash, smallHash, shuffleKeys, error);
	}

	@Override
	public Seq<Attribute> output() {
		return big.output();
	}

	/** Spark would take the product of both sides' sizes. */
	@Override
	public Statistics stats() {
		return big.stats();
	}
}
