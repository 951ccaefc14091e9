package dev.weft.it.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeAddress;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.core.wire.Arrival;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Hello;
import dev.weft.core.wire.Preamble;
import dev.weft.core.wire.Records;
import dev.weft.core.wire.Resume;
import dev.weft.core.wire.Terms;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.Medium;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A real node under a virtual clock, and the means to play its peer byte by byte. */
final class ScriptedPeer implements MessageHandler, AutoCloseable {
    static final NodeAddress ADDRESS = new NodeAddress(
            new UUID(1, 2),
            new HostIdentity(3, 4),
            List.of(new NodeAddress.Entry("script", ScriptedTransport.ADDRESS, Medium.NETWORK, 5, 6, false)));

    private static final Terms TERMS = new Terms(ADDRESS.nodeId(), 1000, 1 << 20, Terms.CAPABILITIES);
    private static final long STEP_NANOS = 40_000_000;
    private static final int CREDIT = 1000;

    private final ScriptedTransport transport = new ScriptedTransport();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final PrintStream standardError = System.err;
    private final List<Connection> open = new ArrayList<>();
    private final List<CompletableFuture<?>> futures = new ArrayList<>();
    private final List<Call> calls = new ArrayList<>();
    private final Node node;
    private long now;
    /** Whether {@code bufferFor} gives a buffer. */
    boolean lendsBuffers;
    /** Whether every piece so far has held the bytes of {@link #byteAt}, so that large messages can be checked. */
    boolean knowsBytes;

    int checkedMessages;
    int handledCalls;
    /** Whether calls wait for {@link #answerCalls}. */
    boolean keepsCalls;

    ScriptedPeer() {
        node = Weft.builder()
                .discovery(false)
                .provider(transport)
                .set("progress", "manual")
                .set("receive-window", "128KiB")
                .set("max-buffered-bytes", "1MiB")
                .set("max-message-size", "1MiB")
                .set("connect-timeout", "1s")
                .set("handshake-timeout", "1s")
                .set("peer-timeout", "1s")
                .clock(() -> now)
                .blockingExecutor(Runnable::run)
                .open();
        node.listen("script://here", this);
    }

    /** Returns what a well-behaved peer sends first: as the dialler, or else as the listener. */
    static List<ByteBuffer> handshake(boolean peerDials, int epoch, long resumeAt) {
        Welcome welcome = new Welcome(
                TERMS,
                0,
                "s0",
                "",
                ADDRESS,
                Optional.empty(),
                Map.of("ib", "no device"),
                new Arrival("", false, false));
        Attach attach = new Attach(new UUID(7, 8), epoch, epoch == 1, resumeAt, "s0", "the only path");
        return List.of(
                Preamble.of(false, false),
                peerDials
                        ? Frame.of(Frame.HELLO, new Hello(TERMS, 0, Hello.NEW_CONNECTION).encode())
                        : Frame.of(Frame.WELCOME, welcome.encode()),
                peerDials
                        ? Frame.of(Frame.ATTACH, 0, CREDIT, attach.encode())
                        : Frame.of(Frame.ATTACHED, 0, CREDIT, new Resume(resumeAt).encode()));
    }

    void begin(boolean peerDials) {
        log.reset();
        lendsBuffers = false;
        keepsCalls = false;
        knowsBytes = false;
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
        if (peerDials) {
            transport.acceptLink();
        } else {
            futures.add(node.connect("script://there", this));
        }
        settle();
    }

    void dialAgain() {
        transport.acceptLink();
    }

    void send(ByteBuffer bytes) {
        transport.onNewestLink(handler -> handler.onBytes(bytes));
        settle();
    }

    void cut() {
        transport.onNewestLink(handler -> handler.onFailed(new EOFException("cut")));
        pass(1);
    }

    void onConnections(Consumer<Connection> action) {
        List.copyOf(open).forEach(action);
        settle();
    }

    void expectToComplete(CompletableFuture<?> future) {
        futures.add(future);
    }

    void answerCalls(int size) {
        calls.forEach(call -> futures.add(call.replyBorrowed(ByteBuffer.allocate(size))));
        calls.clear();
        settle();
    }

    void pass(int steps) {
        for (int i = 0; i < steps; i++) {
            now += STEP_NANOS;
            settle();
        }
    }

    private void settle() {
        now += 1_000_000;
        for (int passes = 0; node.workers().get(0).poll() > 0; passes++) {
            assertTrue(passes < 10_000, "the worker spins");
        }
    }

    /** Falls silent, and checks that the node lets go of everything and met nothing unexpected. */
    void end() {
        onConnections(Connection::resume);
        for (int steps = 0; steps < 200 && !isIdle(); steps++) {
            pass(1);
        }
        assertTrue(calls.stream().allMatch(Call::isCancelled), "a call has outlived its connection");
        answerCalls(0);
        System.setErr(standardError);
        String logged = log.toString(StandardCharsets.UTF_8);
        // A worker survives any exception, so only a stack trace in its log shows one.
        assertFalse(logged.contains("\n\tat "), logged);
        assertFalse(logged.chars().anyMatch(c -> c < ' ' && c != '\n'), "the log holds a control character");
        assertEquals(List.of(), open, "connections left open");
        assertTrue(isIdle(), "a link is left open, or a future incomplete");
        assertEquals(0, node.bufferedBytes(), "bytes left in the budget");
        futures.clear();
    }

    private boolean isIdle() {
        return open.isEmpty() && transport.links.isEmpty() && futures.stream().allMatch(CompletableFuture::isDone);
    }

    @Override
    public void onOpen(Connection connection) {
        open.add(connection);
    }

    static byte byteAt(long offset) {
        return (byte) (offset / 1024 + 1);
    }

    @Override
    public ByteBuffer bufferFor(Connection from, int size) {
        return lendsBuffers ? ByteBuffer.allocate(size) : null;
    }

    @Override
    public void onMessage(Connection from, Message message) {
        if (knowsBytes && message.size() > Records.MAX_INLINE) {
            for (int offset = 0; offset < message.size(); offset += 1024) {
                assertEquals(byteAt(offset), message.getByte(offset), "a byte of a large message");
            }
            checkedMessages++;
        }
        if (message.size() <= from.maxMessageSize()) {
            futures.add(from.send(message));
        }
    }

    @Override
    public void onCall(Connection from, Message request, Call call) {
        handledCalls++;
        if (keepsCalls) {
            calls.add(call);
        } else if (request.size() <= from.maxMessageSize()) {
            call.reply(request);
        } else {
            call.fail("it is too large to send back");
        }
    }

    @Override
    public void onClose(Connection connection, WeftException failure) {
        if (!open.remove(connection) || (failure != null && failure.getCause() instanceof RuntimeException)) {
            new AssertionError("a second onClose, or an unexpected exception", failure).printStackTrace(System.err);
        }
    }

    @Override
    public void close() {
        System.setErr(standardError);
        node.workers().get(0).execute(node::close);
        pass(100);
    }
}
