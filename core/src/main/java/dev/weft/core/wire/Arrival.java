package dev.weft.core.wire;

import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * How a link reached the listener, from which its dialler can tell what stands between them.
 *
 * @param address the listener's end of the link, readably
 * @param byTunnel whether that address is on a tunnel device
 * @param fromOwnHost whether the link came from the listener's own network namespace
 */
public record Arrival(String address, boolean byTunnel, boolean fromOwnHost) {
    private static final int TUNNEL = 1;
    private static final int OWN_HOST = 2;

    void write(DataOutputStream out) throws IOException {
        Fields.putText(out, address);
        out.writeByte((byTunnel ? TUNNEL : 0) | (fromOwnHost ? OWN_HOST : 0));
    }

    static Arrival read(ByteBuffer in) throws ProtocolException {
        String address = Fields.text(in);
        int flags = in.get();
        return new Arrival(address, (flags & TUNNEL) != 0, (flags & OWN_HOST) != 0);
    }
}
