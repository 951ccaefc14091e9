package dev.weft.core.wire;

import dev.weft.Access;
import dev.weft.spi.RemoteMemoryLink;
import java.net.ProtocolException;
import java.util.List;

/** The body of {@code EXPOSE}: a region, and the plugin's own description of how to reach it. */
@SuppressWarnings("ArrayRecordComponent") // It is only encoded and decoded.
public record Expose(long key, long size, Access access, byte[] descriptor) {
    private static final List<Access> RIGHTS = List.of(Access.READ, Access.WRITE, Access.READ_WRITE);

    public byte[] encode() {
        return Fields.encode(out -> {
            out.writeLong(key);
            out.writeLong(size);
            out.writeByte(RIGHTS.indexOf(access) + 1);
            Fields.putBytes(out, descriptor);
        });
    }

    public static Expose decode(byte[] body) throws ProtocolException {
        return Fields.decode("EXPOSE", body, in -> {
            long key = in.getLong();
            long size = in.getLong();
            int rights = in.get();
            byte[] descriptor = Fields.bytes(in);
            if (size <= 0
                    || rights < 1
                    || rights > RIGHTS.size()
                    || descriptor.length > RemoteMemoryLink.MAX_DESCRIPTOR_SIZE) {
                throw new ProtocolException("the peer exposed a region with a wrong size, right or descriptor");
            }
            return new Expose(key, size, RIGHTS.get(rights - 1), descriptor);
        });
    }
}
