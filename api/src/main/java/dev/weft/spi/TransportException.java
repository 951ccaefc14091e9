package dev.weft.spi;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure that comes with a remedy. Weft shows both wherever it explains why a path does not work. */
public final class TransportException extends IOException {
    private static final long serialVersionUID = 1;

    private final String reason;
    private final String remedy;

    /** Makes a failure from two clauses without full stops; {@code remedy} may be empty. */
    public TransportException(String reason, String remedy) {
        this(reason, remedy, null);
    }

    /** Makes a failure that {@code cause} led to. */
    public TransportException(String reason, String remedy, @Nullable Throwable cause) {
        super(remedy.isEmpty() ? reason : reason + ". Remedy: " + remedy, cause);
        this.reason = reason;
        this.remedy = remedy;
    }

    /** Returns the cause in words. */
    public String reason() {
        return reason;
    }

    /** Returns what to do about it, or an empty text. */
    public String remedy() {
        return remedy;
    }
}
