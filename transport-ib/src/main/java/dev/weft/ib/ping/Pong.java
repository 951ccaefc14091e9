package dev.weft.ib.ping;

/**
 * A server's answer. Immutable.
 *
 * @param host the name that the server gave, with control characters escaped
 * @param roundTripNanos from the sending of the attempt that was answered
 */
public record Pong(String host, long roundTripNanos) {}
