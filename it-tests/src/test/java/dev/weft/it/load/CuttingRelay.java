package dev.weft.it.load;

import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** Relays TCP on loopback, and resets each link after a random number of bytes. The server may hear of it late. */
final class CuttingRelay implements AutoCloseable {
    private static final int MOST_BYTES = 1 << 20;

    private final ServerSocket front = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    CuttingRelay(URI server) throws IOException {
        threads.submit(() -> {
            SplittableRandom random = new SplittableRandom(1);
            while (true) {
                Socket client = front.accept();
                Socket back = new Socket(server.getHost(), server.getPort());
                // The first link must last until the connect has completed.
                AtomicLong left = new AtomicLong(2_000 + random.nextInt(MOST_BYTES >> random.nextInt(6)));
                Duration lateness = Duration.ofMillis(random.nextBoolean() ? random.nextInt(40) : 0);
                threads.submit(() -> copy(client, back, left, lateness));
                threads.submit(() -> copy(back, client, left, Duration.ZERO));
            }
        });
    }

    String uri() {
        return "tcp://127.0.0.1:" + front.getLocalPort();
    }

    private static Void copy(Socket from, Socket to, AtomicLong left, Duration lateness) throws IOException {
        try (to;
                from) {
            to.setTcpNoDelay(true);
            byte[] bytes = new byte[64 << 10];
            for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
                if (left.addAndGet(-count) < 0) {
                    from.setSoLinger(true, 0);
                    from.close();
                    // By then the dialler has often moved on, and these bytes meet their repeats.
                    Wait.sleep(lateness);
                    to.getOutputStream().write(bytes, 0, (int) Math.max(0, count + left.get()));
                    break;
                }
                to.getOutputStream().write(bytes, 0, count);
            }
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        front.close();
        threads.shutdown();
    }
}
