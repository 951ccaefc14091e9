/** The class that {@code spark.plugins} names. Nothing else of the jar is on Spark's class path. */
@NullMarked
package dev.weft.spark;

import org.jspecify.annotations.NullMarked;
