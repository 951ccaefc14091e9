/**
 * Sends messages to a peer over the best link that two machines share. Start at {@link dev.weft.Weft}.
 *
 * <p>Here and in Weft's other packages, an enum may gain constants and a record may gain components. A record keeps its
 * constructors and accessors, so use those rather than a record pattern.
 */
@NullMarked
package dev.weft;

import org.jspecify.annotations.NullMarked;
