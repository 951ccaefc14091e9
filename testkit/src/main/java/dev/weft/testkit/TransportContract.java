package dev.weft.testkit;

import dev.weft.NodeBuilder;
import java.time.Duration;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * What every transport must do, checked through the public API with two nodes in this JVM. A plugin's test extends it:
 *
 * <pre>{@code
 * class UdpContractTest extends TransportContract {
 *     protected String transport() { return "udp"; }
 *     protected String listenUri() { return "udp://127.0.0.1:0"; }
 * }
 * }</pre>
 *
 * <p>Each check opens nodes of its own, after the subclass's {@code @BeforeEach} methods, and closes them before its
 * {@code @AfterEach} methods. A check fails if another transport carries its messages, or if a link breaks and is
 * replaced.
 */
@ExtendWith(RigExtension.class)
public abstract class TransportContract
        implements MessageChecks,
                OperationChecks,
                RemoteMemoryChecks,
                FlowChecks,
                CloseChecks,
                WorkerChecks,
                AddressChecks {
    /** One of the two nodes. */
    public enum Side {
        /** The node that listens on {@link #listenUri}. */
        LISTENER,
        /** The node that connects to it. */
        DIALLER
    }

    /** For subclasses. */
    protected TransportContract() {}

    /** Returns the name of the transport under test. */
    protected abstract String transport();

    /** Returns the URI to listen on. It is bound once for each check, and may name another transport as the first link. */
    protected abstract String listenUri();

    /**
     * Adjusts a node before it opens: adds a plugin that is not on the class path, or picks an interface. {@code
     * transports} and the time-outs are set already; a check may set {@code progress}, {@code workers}, {@code
     * path-timeout} and buffer sizes afterwards.
     */
    protected void configure(Side side, NodeBuilder builder) {}

    /**
     * Returns whether its links are {@link dev.weft.spi.RemoteMemoryLink}s that reach allocated memory. A check then stops
     * the owner's worker, and gets and puts must still complete.
     */
    protected boolean hasRemoteMemory() {
        return false;
    }

    /** Returns the size in bytes of the largest message sent. Lower it on a slow link. */
    protected int largestMessage() {
        return 6 << 20;
    }

    /** Returns how many small messages a check sends. Lower it on a slow link. */
    protected int messageCount() {
        return 5_000;
    }

    /** Returns how long any one wait may take before the check fails. */
    protected Duration patience() {
        return Duration.ofSeconds(60);
    }
}
