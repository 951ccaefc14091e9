/**
 * A Netty transport. Make the event loops with {@link dev.weft.netty.WeftIoHandler#newFactory()}, and give the
 * bootstraps {@link dev.weft.netty.WeftSocketChannel} and {@link dev.weft.netty.WeftServerSocketChannel}.
 */
@NullMarked
package dev.weft.netty;

import org.jspecify.annotations.NullMarked;
