/**
 * What a transport plugin implements. Start at {@link dev.weft.spi.TransportProvider}.
 *
 * <p>A plugin moves bytes and knows its hardware. Order, credits, retransmission, failover and TLS are Weft's. Every
 * buffer that crosses this interface is big-endian.
 */
@NullMarked
package dev.weft.spi;

import org.jspecify.annotations.NullMarked;
