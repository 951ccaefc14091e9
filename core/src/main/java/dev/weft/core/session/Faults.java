package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import java.net.ProtocolException;
import org.slf4j.LoggerFactory;

/** Gives a code and a cause to whatever interrupts a session's work. */
final class Faults {
    private Faults() {}

    static WeftException explain(Throwable fault) {
        if (fault instanceof WeftException explained) {
            return explained;
        }
        if (fault instanceof ProtocolException) {
            return new WeftException(ErrorCode.PROTOCOL, Channel.describe(fault), fault);
        }
        if (fault instanceof OutOfMemoryError) {
            return new WeftException(ErrorCode.LIMIT, "the JVM ran out of memory: " + Channel.describe(fault), fault);
        }
        LoggerFactory.getLogger(Session.class).error("A connection met an error that it has no rule for", fault);
        return new WeftException(
                ErrorCode.INTERNAL, "an unexpected " + fault.getClass().getName() + " interrupted it", fault);
    }

    /** Returns what a part throws when the peer breaks the rules in the middle of a delivery. */
    static WeftException protocol(String cause) {
        return new WeftException(ErrorCode.PROTOCOL, cause);
    }
}
