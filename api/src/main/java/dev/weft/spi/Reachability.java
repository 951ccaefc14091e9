package dev.weft.spi;

/**
 * A plugin's verdict on one path, before anything is sent.
 *
 * @param isPlausible whether the path is worth trying
 * @param code a stable name for the cause, such as {@code no-route}; empty if plausible
 * @param reason why, as a clause without a full stop
 * @param remedy what to do about it; may be empty
 */
public record Reachability(boolean isPlausible, String code, String reason, String remedy) {
    /** Returns the verdict that the path is worth trying. */
    public static Reachability plausible(String reason) {
        return new Reachability(true, "", reason, "");
    }

    /** Returns the verdict that the path cannot work. */
    public static Reachability unreachable(String code, String reason, String remedy) {
        return new Reachability(false, code, reason, remedy);
    }
}
