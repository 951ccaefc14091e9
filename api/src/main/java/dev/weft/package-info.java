/** Sends messages to a peer over the best link that two machines share. Start at {@link dev.weft.Weft}. */
@NullMarked
package dev.weft;

import org.jspecify.annotations.NullMarked;
