package dev.weft;

import dev.weft.spi.Address;
import dev.weft.spi.DeviceKind;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.Medium;
import dev.weft.spi.PeerText;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;

/** The binary form of a node address. Each entry has a length, so later releases can append fields to it. */
final class NodeAddressCodec {
    private static final int VERSION = 1;
    private static final int DEFAULT_ROUTE = 1;
    private static final int VIRTUAL = 2;
    private static final int TUNNEL = 4;
    // The index is the code on the wire.
    private static final List<Medium> MEDIA =
            List.of(Medium.SHARED_MEMORY, Medium.LOOPBACK, Medium.RDMA, Medium.NETWORK);
    /** Room for the fields of fixed size, of the whole or of one entry. */
    private static final int FIXED_BYTES = 64;

    private NodeAddressCodec() {}

    static NodeAddress parse(String text) {
        if (!text.startsWith(NodeAddress.PREFIX)) {
            throw bad("it does not start with " + NodeAddress.PREFIX);
        }
        if (text.length() > NodeAddress.PREFIX.length() + NodeAddress.MAX_SIZE / 3 * 4) {
            throw tooLarge();
        }
        try {
            return decode(Base64.getUrlDecoder().decode(text.substring(NodeAddress.PREFIX.length())));
        } catch (IllegalArgumentException e) {
            throw bad("it was cut short or holds a stray character; copy the whole line again");
        }
    }

    static byte[] encode(NodeAddress node) {
        // A listener encodes its address for every link, so the buffer is no larger than it need be.
        long most = FIXED_BYTES
                + node.entries().stream().mapToLong(NodeAddressCodec::mostBytes).sum();
        ByteBuffer out = ByteBuffer.allocate((int) Math.min(most, NodeAddress.MAX_SIZE));
        try {
            out.put((byte) VERSION);
            out.putLong(node.nodeId().getMostSignificantBits())
                    .putLong(node.nodeId().getLeastSignificantBits());
            out.putLong(node.host().machine()).putLong(node.host().networkNamespace());
            out.putShort((short) node.entries().size());
            for (NodeAddress.Entry entry : node.entries()) {
                int start = out.position();
                out.putShort((short) 0);
                putField(out, entry.transport().getBytes(StandardCharsets.UTF_8));
                putField(out, entry.address().device().getBytes(StandardCharsets.UTF_8));
                putField(out, entry.address().bytes());
                out.put((byte) MEDIA.indexOf(entry.medium())).put((byte) flags(entry));
                out.putLong(entry.latencyNanos()).putLong(entry.bytesPerSecond());
                out.putShort(start, (short) (out.position() - start - Short.BYTES));
            }
            out.putInt(checksum(out.array(), out.position()));
        } catch (BufferOverflowException e) {
            throw tooLarge();
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    private static long mostBytes(NodeAddress.Entry entry) {
        long characters =
                (long) entry.transport().length() + entry.address().device().length();
        return FIXED_BYTES + 3 * characters + entry.address().bytes().length;
    }

    static NodeAddress decode(byte[] bytes) {
        if (bytes.length > NodeAddress.MAX_SIZE) {
            throw tooLarge();
        }
        int length = bytes.length - Integer.BYTES;
        if (length < 1 || ByteBuffer.wrap(bytes).getInt(length) != checksum(bytes, length)) {
            throw bad("its checksum is wrong, so it was cut short or mistyped; copy the whole line again");
        }
        ByteBuffer in = ByteBuffer.wrap(bytes, 0, length);
        int version = Byte.toUnsignedInt(in.get());
        if (version != VERSION) {
            throw bad("it has format " + version + ", and this release reads format " + VERSION);
        }
        try {
            UUID nodeId = new UUID(in.getLong(), in.getLong());
            HostIdentity host = new HostIdentity(in.getLong(), in.getLong());
            List<NodeAddress.Entry> entries = new ArrayList<>();
            for (int left = Short.toUnsignedInt(in.getShort()); left > 0; left--) {
                entries.add(entry(ByteBuffer.wrap(field(in))));
            }
            return new NodeAddress(nodeId, host, entries);
        } catch (BufferUnderflowException e) {
            throw bad("a field runs past its end");
        }
    }

    private static NodeAddress.Entry entry(ByteBuffer in) {
        String transport = name(in);
        Address address = new Address(name(in), field(in));
        // A medium from a later release ranks as an ordinary network.
        Medium medium = MEDIA.get(Math.min(Byte.toUnsignedInt(in.get()), MEDIA.size() - 1));
        int flags = in.get();
        return new NodeAddress.Entry(
                transport, address, medium, in.getLong(), in.getLong(), (flags & DEFAULT_ROUTE) != 0, kind(flags));
    }

    private static int flags(NodeAddress.Entry entry) {
        int kind = switch (entry.kind()) {
            case PHYSICAL -> 0;
            case VIRTUAL -> VIRTUAL;
            case TUNNEL -> TUNNEL;
        };
        return kind | (entry.defaultRoute() ? DEFAULT_ROUTE : 0);
    }

    private static DeviceKind kind(int flags) {
        if ((flags & TUNNEL) != 0) {
            return DeviceKind.TUNNEL;
        }
        return (flags & VIRTUAL) != 0 ? DeviceKind.VIRTUAL : DeviceKind.PHYSICAL;
    }

    private static String name(ByteBuffer in) {
        return PeerText.escape(new String(field(in), StandardCharsets.UTF_8));
    }

    private static void putField(ByteBuffer out, byte[] field) {
        out.putShort((short) field.length).put(field);
    }

    private static byte[] field(ByteBuffer in) {
        int length = Short.toUnsignedInt(in.getShort());
        if (length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] field = new byte[length];
        in.get(field);
        return field;
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }

    private static WeftException tooLarge() {
        return bad("it is larger than the limit of " + NodeAddress.MAX_SIZE + " bytes");
    }

    private static WeftException bad(String cause) {
        return new WeftException(ErrorCode.BAD_ADDRESS, "bad node address: " + cause);
    }
}
