/** Test traffic between {@code ping} or {@code perf} and {@code serve}, on the public API. */
@NullMarked
package dev.weft.cli.load;

import org.jspecify.annotations.NullMarked;
