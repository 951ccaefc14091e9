/** Runs Weft and its peers side by side. A new comparison is one {@link dev.weft.bench.Suite}. */
@NullMarked
package dev.weft.bench;

import org.jspecify.annotations.NullMarked;
