package dev.weft.core.wire;

import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * What each end tells the other about itself.
 *
 * @param capabilities a bit for each addition to the protocol that it understands; unknown bits are ignored
 */
public record Terms(UUID nodeId, int peerTimeoutMillis, int maxMessageSize, long capabilities) {
    /** This release's capabilities. */
    public static final long CAPABILITIES = 0;

    private static final int SHORTEST_TIMEOUT_MILLIS = 100;

    public Terms withNodeId(UUID other) {
        return new Terms(other, peerTimeoutMillis, maxMessageSize, capabilities);
    }

    void write(DataOutputStream out) throws IOException {
        Fields.putId(out, nodeId);
        out.writeInt(peerTimeoutMillis);
        out.writeInt(maxMessageSize);
        out.writeLong(capabilities);
    }

    static Terms read(ByteBuffer in) throws ProtocolException {
        Terms terms = new Terms(Fields.id(in), in.getInt(), in.getInt(), in.getLong());
        if (terms.peerTimeoutMillis < SHORTEST_TIMEOUT_MILLIS || terms.maxMessageSize < 0) {
            throw new ProtocolException("the peer's peer-timeout of " + terms.peerTimeoutMillis
                    + " ms or max-message-size of " + terms.maxMessageSize + " is out of range");
        }
        return terms;
    }
}
