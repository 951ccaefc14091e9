package dev.weft.tcp;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.slf4j.LoggerFactory;

/**
 * Tells what the peer's host answered from time-outs and local errors. The JDK gives them the same types and hides the
 * error numbers, so only the C library's words differ, and those follow the process's locale.
 */
final class SocketErrors {
    private static final String BROKEN_PIPE = "broken pipe";
    private static final List<String> RESETS =
            List.of("connection reset", BROKEN_PIPE, "forcibly closed by the remote host");

    private SocketErrors() {}

    /** Returns whether a read or a write failed because the peer's host had closed or reset the connection. */
    static boolean isReset(IOException failure) {
        String words = wordsOf(failure);
        return RESETS.stream().anyMatch(words::contains) || Translations.RESETS.contains(words);
    }

    /** Returns whether the peer's host refused a connect. A time-out is a {@link ConnectException} too. */
    static boolean isRefusal(IOException failure) {
        String words = wordsOf(failure);
        return failure instanceof ConnectException
                && (words.contains("refused") || Translations.REFUSALS.contains(words));
    }

    /** Leaves out the address, which the JDK can be told to add after a colon. */
    private static String wordsOf(IOException failure) {
        return Objects.requireNonNullElse(failure.getMessage(), "")
                .split(":", -1)[0]
                .toLowerCase(Locale.ROOT);
    }

    /** This process's own words, if they are not English. They are learnt once, by causing each error on loopback. */
    private static final class Translations {
        static final List<String> RESETS = new ArrayList<>();
        static final List<String> REFUSALS = new ArrayList<>();

        private static final int PATIENCE_MILLIS = 100;

        private interface Step {
            void run() throws IOException;
        }

        static {
            try {
                learnBrokenPipe();
                if (!RESETS.contains(BROKEN_PIPE)) {
                    learnRefusal();
                    learnReset();
                }
            } catch (IOException e) {
                LoggerFactory.getLogger(SocketErrors.class)
                        .warn("Cannot learn this locale's socket errors, so a dead peer may take peer-timeout", e);
            }
        }

        private static void learnBrokenPipe() throws IOException {
            Pipe pipe = Pipe.open();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                pipe.source().close();
                learn(RESETS, IOException.class, () -> sink.write(ByteBuffer.allocate(1)));
            }
        }

        private static void learnRefusal() throws IOException {
            try (SocketChannel deaf = SocketChannel.open();
                    SocketChannel caller = SocketChannel.open()) {
                deaf.bind(loopback());
                learn(
                        REFUSALS,
                        ConnectException.class,
                        () -> caller.socket().connect(deaf.getLocalAddress(), PATIENCE_MILLIS));
            }
        }

        private static void learnReset() throws IOException {
            try (ServerSocketChannel server = ServerSocketChannel.open();
                    SocketChannel caller = SocketChannel.open()) {
                server.bind(loopback(), 1).socket().setSoTimeout(PATIENCE_MILLIS);
                caller.socket().connect(server.getLocalAddress(), PATIENCE_MILLIS);
                try (SocketChannel called = server.socket().accept().getChannel()) {
                    called.setOption(StandardSocketOptions.SO_LINGER, 0);
                }
                caller.configureBlocking(false);
                long start = System.nanoTime();
                learn(RESETS, IOException.class, () -> {
                    while (System.nanoTime() - start < PATIENCE_MILLIS * 1_000_000L) {
                        caller.write(ByteBuffer.allocate(1));
                    }
                });
            }
        }

        private static InetSocketAddress loopback() {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        }

        private static void learn(List<String> words, Class<? extends IOException> expected, Step failing)
                throws IOException {
            try {
                failing.run();
            } catch (IOException e) {
                if (!expected.isInstance(e)) {
                    throw e;
                }
                words.add(wordsOf(e));
            }
        }
    }
}
