/** Binds a Weft node in a Guice injector; start with {@link dev.weft.guice.WeftModule}. */
@NullMarked
package dev.weft.guice;

import org.jspecify.annotations.NullMarked;
