/** Moves shuffle blocks between executors. {@link dev.weft.spark.shuffle.Protocol} describes how. */
@NullMarked
package dev.weft.spark.shuffle;

import org.jspecify.annotations.NullMarked;
