package dev.weft;

/**
 * What is known of one candidate path.
 *
 * @param transport the plugin's name
 * @param local the local device, or {@code -} if the verdict holds for all
 * @param remote the remote device and address, or {@code -} if the verdict holds for all
 * @param verdict whether it works
 * @param code a stable name for the cause, such as {@code no-route}; empty unless unreachable
 * @param reason the cause in words
 * @param remedy what to do about it; may be empty
 * @param chosen whether a connection would use this path
 */
public record PathReport(
        String transport,
        String local,
        String remote,
        Verdict verdict,
        String code,
        String reason,
        String remedy,
        boolean chosen)
        implements java.io.Serializable {
    /** How far a path is known to work. */
    public enum Verdict {
        /** It cannot work, or was tried and failed. */
        UNREACHABLE,
        /** Nothing speaks against it, but it was not tried. */
        PLAUSIBLE,
        /** The expected node answered on it. */
        CONFIRMED
    }

    @Override
    public String toString() {
        return transport + " " + local + " -> " + remote + ": " + reason
                + (remedy.isEmpty() ? "" : ". Remedy: " + remedy);
    }
}
