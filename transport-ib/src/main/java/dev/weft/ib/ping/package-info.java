/** A client and a server for the protocol of {@code ibping}; start at {@link dev.weft.ib.ping.IbPingClient}. */
@NullMarked
package dev.weft.ib.ping;

import org.jspecify.annotations.NullMarked;
