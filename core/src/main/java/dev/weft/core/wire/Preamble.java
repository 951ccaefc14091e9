package dev.weft.core.wire;

import dev.weft.spi.PeerText;
import dev.weft.spi.TransportException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The eight bytes that each end of a link sends first, in the clear, so that any mismatch can be named. */
public final class Preamble {
    public static final int SIZE = 8;
    public static final int VERSION = 2;

    private static final byte[] MAGIC = {'W', 'E', 'F', 'T'};
    private static final int TLS = 1;
    private static final int BUSY = 2;

    private Preamble() {}

    /** Returns this end's preamble; {@code busy} turns the peer away. */
    public static ByteBuffer of(boolean tls, boolean busy) {
        return ByteBuffer.allocate(SIZE)
                .put(MAGIC)
                .put((byte) VERSION)
                .put((byte) VERSION)
                .put((byte) ((tls ? TLS : 0) | (busy ? BUSY : 0)))
                .put((byte) 0)
                .flip();
    }

    /** Returns whether the first {@code length} bytes of a link can be the start of a preamble. */
    public static boolean startsWell(byte[] bytes, int length) {
        int compared = Math.min(length, MAGIC.length);
        return Arrays.equals(bytes, 0, compared, MAGIC, 0, compared);
    }

    /** Says what a peer whose link starts with {@code bytes} seems to be instead. */
    public static TransportException stranger(byte[] bytes, int length) {
        String start = new String(bytes, 0, length, StandardCharsets.ISO_8859_1);
        String guess = "";
        if (start.matches("(?s)(GET |HEAD|POST|PUT |DELE|OPTI|PATC|CONN|PRI |HTTP).*")) {
            guess = ", which looks like HTTP";
        } else if (length > 1 && bytes[0] == 0x16 && bytes[1] == 0x03) {
            guess = ", which looks like bare TLS";
        }
        return new TransportException(
                "the peer does not speak Weft: it began with \"" + PeerText.escape(start) + "\"" + guess,
                "check the address and the port");
    }

    /** Checks a whole preamble that {@link #startsWell}. */
    public static void check(byte[] bytes, boolean tls) throws TransportException {
        int oldest = Byte.toUnsignedInt(bytes[4]);
        int newest = Byte.toUnsignedInt(bytes[5]);
        if (oldest > VERSION || newest < VERSION) {
            throw new TransportException(
                    "the peer speaks wire version " + (oldest == newest ? "" + oldest : oldest + " to " + newest)
                            + ", and this node speaks wire version " + VERSION,
                    newest < VERSION ? "upgrade Weft on the peer" : "upgrade Weft on this node");
        }
        if (((bytes[6] & TLS) != 0) != tls) {
            throw new TransportException(
                    tls
                            ? "this node requires TLS, and the peer has it off"
                            : "the peer requires TLS, and this node has it off",
                    "give both nodes a key and tls.trust-store");
        }
        if ((bytes[6] & BUSY) != 0) {
            throw new TransportException(
                    "the peer has too many unfinished handshakes", "try again, or raise its max-handshakes");
        }
    }
}
