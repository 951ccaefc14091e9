/** Micrometer meters for a node: see {@link dev.weft.micrometer.WeftMetrics}. */
@NullMarked
package dev.weft.micrometer;

import org.jspecify.annotations.NullMarked;
