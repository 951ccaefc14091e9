package dev.weft;

/**
 * What a connection has moved over one path. The figures include Weft's own records and what was repeated.
 *
 * @param path the latest link on that path
 * @param isOpen whether the connection still has that link
 */
public record LaneUse(ConnectionPath path, boolean isOpen, long bytesSent, long bytesReceived) {}
