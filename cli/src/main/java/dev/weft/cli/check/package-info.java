/** {@code weft check}: whether each transport carries bytes faithfully. */
@NullMarked
package dev.weft.cli.check;

import org.jspecify.annotations.NullMarked;
