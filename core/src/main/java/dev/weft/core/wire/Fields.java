package dev.weft.core.wire;

import dev.weft.spi.PeerText;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.UUID;

/** The field types of handshake frames. Readers ignore trailing bytes, so later releases can append fields. */
final class Fields {
    private static final int LONGEST_TEXT = 1000;

    private Fields() {}

    interface Writer {
        void write(DataOutputStream out) throws IOException;
    }

    interface Reader<T> {
        T read(ByteBuffer in) throws ProtocolException;
    }

    static byte[] encode(Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            writer.write(new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static <T> T decode(String frame, byte[] body, Reader<T> reader) throws ProtocolException {
        try {
            return reader.read(ByteBuffer.wrap(body));
        } catch (BufferUnderflowException e) {
            throw new ProtocolException("the peer's " + frame + " frame is too short for its fields");
        }
    }

    static void putId(DataOutputStream out, UUID id) throws IOException {
        out.writeLong(id.getMostSignificantBits());
        out.writeLong(id.getLeastSignificantBits());
    }

    static UUID id(ByteBuffer in) {
        return new UUID(in.getLong(), in.getLong());
    }

    static void putBytes(DataOutputStream out, byte[] bytes) throws IOException {
        out.writeShort(bytes.length);
        out.write(bytes);
    }

    static byte[] bytes(ByteBuffer in) {
        int length = Short.toUnsignedInt(in.getShort());
        if (length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    static void putText(DataOutputStream out, String text) throws IOException {
        putBytes(out, shorten(text).getBytes(StandardCharsets.UTF_8));
    }

    /** Escapes as it reads, so that no raw text of a peer's exists anywhere else. */
    static String text(ByteBuffer in) {
        return PeerText.escape(shorten(new String(bytes(in), StandardCharsets.UTF_8)));
    }

    private static String shorten(String text) {
        return text.substring(0, Math.min(text.length(), LONGEST_TEXT));
    }
}
