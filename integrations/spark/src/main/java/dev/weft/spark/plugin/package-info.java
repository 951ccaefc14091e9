/** Joins Spark: the driver's directory, an executor's node, settings and keys. */
@NullMarked
package dev.weft.spark.plugin;

import org.jspecify.annotations.NullMarked;
