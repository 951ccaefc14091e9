package dev.weft.spark.shuffle;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;

/**
 * Where an executor's own block server listens. Its host answers there even while the executor is paused.
 *
 * @param timeoutMillis how long Spark's client waits for a connection; 0 for ever
 * @param retryWaitMillis how long that client fails further fetches at once after it got none
 */
record SparksPort(String host, int port, int timeoutMillis, int retryWaitMillis) {
    /** Connects and leaves, and fails when Spark's client would if it had begun {@code spentMillis} ago. Any thread but a worker's. */
    void knock(long spentMillis) throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            int left = timeoutMillis == 0 ? 0 : (int) Math.max(1, timeoutMillis - spentMillis);
            socket.connect(new InetSocketAddress(host, port), left);
        }
    }
}
