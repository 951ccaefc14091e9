package dev.weft.ib;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The datagrams by which two ends make a link, or say that there is none. Each starts with a version and a type. */
sealed interface WireupMessage {
    /** With the header of a received datagram, this fits in 256 bytes, the smallest MTU. */
    int LARGEST = 216;

    byte VERSION = 2;
    byte REQUEST = 1;
    byte ACCEPT = 2;
    byte RESET = 3;
    byte NO_LISTENER = 4;

    /** Returns the receiver's id of the link. */
    long link();

    void writeTo(ByteBuffer out);

    /** Reads a message, or returns null if the bytes are none. */
    static @Nullable WireupMessage read(ByteBuffer in) {
        try {
            if (in.get() != VERSION) {
                return null;
            }
            return switch (in.get()) {
                case REQUEST ->
                    new Request(
                            in.getLong(),
                            in.getLong(),
                            Terms.read(in),
                            in.get() & 0x7f,
                            Gid.unpack(in),
                            IbAddress.unpack(rest(in)));
                case ACCEPT -> new Accept(in.getLong(), Terms.read(in));
                case RESET -> new Reset(in.getLong(), new String(rest(in), StandardCharsets.UTF_8));
                case NO_LISTENER -> new NoListener(in.getLong());
                default -> null;
            };
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            return null;
        }
    }

    private static byte[] rest(ByteBuffer in) {
        byte[] rest = new byte[in.remaining()];
        in.get(rest);
        return rest;
    }

    /** One end's pair, its first packet number, and its limits. */
    record Terms(int queuePair, int firstPacket, int mtu, int reads) {
        public Terms {
            if ((queuePair | firstPacket) >>> 24 != 0 || !IbAddress.isMtu(mtu) || reads < 1) {
                throw new IllegalArgumentException("impossible terms");
            }
        }

        static Terms read(ByteBuffer in) {
            return new Terms(in.getInt(), in.getInt(), in.getChar(), in.get());
        }

        void writeTo(ByteBuffer out) {
            out.putInt(queuePair).putInt(firstPacket).putShort((short) mtu).put((byte) reads);
        }
    }

    /** Asks for a link. The dialler chooses both GIDs and the path bits, because the two pairs must agree on them. */
    record Request(long link, long listener, Terms terms, int pathBits, Gid target, IbAddress source)
            implements WireupMessage {
        @Override
        public void writeTo(ByteBuffer out) {
            terms.writeTo(out.put(VERSION).put(REQUEST).putLong(link).putLong(listener));
            target.pack(out.put((byte) pathBits));
            out.put(source.pack());
        }
    }

    record Accept(long link, Terms terms) implements WireupMessage {
        @Override
        public void writeTo(ByteBuffer out) {
            terms.writeTo(out.put(VERSION).put(ACCEPT).putLong(link));
        }
    }

    /** Answers a request for a listener that the receiver does not have. */
    record NoListener(long link) implements WireupMessage {
        @Override
        public void writeTo(ByteBuffer out) {
            out.put(VERSION).put(NO_LISTENER).putLong(link);
        }
    }

    /** Ends a link, or says why it cannot be made. A long reason is cut. */
    record Reset(long link, String reason) implements WireupMessage {
        @Override
        public void writeTo(ByteBuffer out) {
            byte[] text = reason.getBytes(StandardCharsets.UTF_8);
            out.put(VERSION).put(RESET).putLong(link).put(text, 0, Math.min(text.length, out.remaining()));
        }
    }
}
