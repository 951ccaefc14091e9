package dev.weft.core.wire;

import dev.weft.ErrorCode;
import java.net.ProtocolException;
import java.util.List;

/**
 * Refuses or fails a session.
 *
 * @param code {@link ErrorCode#REFUSED}, {@link ErrorCode#LIMIT}, or any other, which arrives as {@link
 *     ErrorCode#PEER_ABORTED}
 */
public record Reset(ErrorCode code, String reason) {
    // The index is the code on the wire.
    private static final List<ErrorCode> CODES = List.of(ErrorCode.PEER_ABORTED, ErrorCode.REFUSED, ErrorCode.LIMIT);

    public byte[] encode() {
        return Fields.encode(out -> {
            out.writeByte(Math.max(0, CODES.indexOf(code)));
            Fields.putText(out, reason);
        });
    }

    public static Reset decode(byte[] body) throws ProtocolException {
        return Fields.decode("RESET", body, in -> {
            int code = Byte.toUnsignedInt(in.get());
            return new Reset(CODES.get(code < CODES.size() ? code : 0), Fields.text(in));
        });
    }
}
