package dev.weft.core.wire;

import java.net.ProtocolException;
import java.util.UUID;

/**
 * Makes a link the one that carries a session.
 *
 * @param token 128 random bits that name the session
 * @param epoch higher for each link of the session
 * @param create whether the dialler has not yet seen the session open
 * @param resumeAt the offset from which the listener is to send its stream
 * @param device the dialler's interface
 * @param reason why the dialler chose this path
 * @param rail 0, or the number of a further lane that joins the link of this epoch
 */
public record Attach(UUID token, int epoch, boolean create, long resumeAt, String device, String reason, int rail) {
    public Attach(UUID token, int epoch, boolean create, long resumeAt, String device, String reason) {
        this(token, epoch, create, resumeAt, device, reason, 0);
    }

    public byte[] encode() {
        return Fields.encode(out -> {
            Fields.putId(out, token);
            out.writeInt(epoch);
            out.writeBoolean(create);
            out.writeLong(resumeAt);
            Fields.putText(out, device);
            Fields.putText(out, reason);
            out.writeInt(rail);
        });
    }

    public static Attach decode(byte[] body) throws ProtocolException {
        return Fields.decode(
                "ATTACH",
                body,
                in -> new Attach(
                        Fields.id(in),
                        in.getInt(),
                        in.get() != 0,
                        in.getLong(),
                        Fields.text(in),
                        Fields.text(in),
                        in.getInt()));
    }

    /** Leaves out the token, which must not reach a log. */
    @Override
    public String toString() {
        return "Attach[epoch " + epoch + " from " + device + "]";
    }
}
