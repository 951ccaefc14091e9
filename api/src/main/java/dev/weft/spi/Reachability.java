package dev.weft.spi;

/**
 * A plugin's verdict on one path, before anything is sent.
 *
 * @param isPlausible whether the path is worth trying
 * @param code a stable name for the cause, such as {@code no-route}; empty if plausible
 * @param reason why, as a clause without a full stop
 * @param remedy what to do about it; may be empty
 * @param evidence what speaks for a plausible path
 */
public record Reachability(boolean isPlausible, String code, String reason, String remedy, Evidence evidence) {
    /** What speaks for a path, best first. */
    public enum Evidence {
        /** Both ends are on one subnet or fabric. */
        DIRECT,
        /** A route leads there through a router, whose speed is unknown. */
        ROUTED,
        /** Nothing rules it out. Such a path ranks behind all others. */
        NONE
    }

    /** Makes a verdict whose evidence is {@link Evidence#DIRECT} if it is plausible. */
    public Reachability(boolean isPlausible, String code, String reason, String remedy) {
        this(isPlausible, code, reason, remedy, isPlausible ? Evidence.DIRECT : Evidence.NONE);
    }

    /** Returns the verdict that the path is worth trying, and that no router is known to be on it. */
    public static Reachability plausible(String reason) {
        return new Reachability(true, "", reason, "");
    }

    /** Returns the verdict that the path is worth trying, and leads through a router. */
    public static Reachability routed(String reason) {
        return new Reachability(true, "", reason, "", Evidence.ROUTED);
    }

    /** Returns the verdict that only a probe can tell, so that the path is worth trying when no other works. */
    public static Reachability lastResort(String reason) {
        return new Reachability(true, "", reason, "", Evidence.NONE);
    }

    /** Returns the verdict that the path cannot work. */
    public static Reachability unreachable(String code, String reason, String remedy) {
        return new Reachability(false, code, reason, remedy);
    }
}
