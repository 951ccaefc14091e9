/** The recipes of {@code docs/netty.md}. */
@NullMarked
package dev.weft.examples.netty;

import org.jspecify.annotations.NullMarked;
