// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.List;
import java.util.stream.Stream;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.package$;
import scala.Product;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** What Java needs to speak to Spark's classes, which are written in Scala. */
final class Scala {
	static final AttributeSet NO_COLUMNS = AttributeSet$.MODULE$.empty();

	private Scala() {
	}

	/**
	 * What Scala gives a case class. Spark copies, compares and prints a node of a plan through
	 * its fields, which must be the arguments of its only public constructor.
	 */
	interface CaseClass extends Product {
		List<?> fields();

		@Override
		default int productArity() {
			return fields().size();
		}

		@Override
		default Object productElement(int index) {
			return fields().get(index);
		}

		@Override
		default boolean canEqual(Object other) {
			return getClass().isInstance(other);
		}

		default boolean sameFields(Object other) {
			return canEqual(other) && fields().equals(((CaseClass) other).fields());
		}
	}

	static <T> Seq<T> seq(List<T> list) {
		return CollectionConverters.asScala(list).toList();
	}

	static <T> Stream<T> stream(Seq<T> seq) {
		return CollectionConverters.asJava(seq).stream();
	}

	static <T> Seq<T> append(Seq<T> seq, T last) {
		return seq(Stream.concat(stream(seq), Stream.of(last)).toList());
	}

	/** Replaces each column in {@code expression} by its position in {@code input}. */
	static Expression bind(Expression expression, Seq<Attribute> input) {
		return BindReferences.bindReference(expression,
						    package$.MODULE$.AttributeSeq(input), false);
	}
}
