package dev.weft.bench;

/** A bound on a ratio or a figure. */
public record Target(Relation relation, double bound) {
    /** For a row that only informs. */
    public static final Target NONE = new Target(Relation.NONE, 0);

    /** How a value must stand to the bound. */
    public enum Relation {
        NONE,
        AT_MOST,
        BELOW,
        AT_LEAST
    }

    /** Returns a target that the bound itself meets. */
    public static Target atMost(double bound) {
        return new Target(Relation.AT_MOST, bound);
    }

    /** Returns a target that the bound itself misses. */
    public static Target below(double bound) {
        return new Target(Relation.BELOW, bound);
    }

    /** Returns a target that the bound itself meets. */
    public static Target atLeast(double bound) {
        return new Target(Relation.AT_LEAST, bound);
    }

    boolean isMetBy(double value) {
        return switch (relation) {
            case NONE -> true;
            case AT_MOST -> value <= bound;
            case BELOW -> value < bound;
            case AT_LEAST -> value >= bound;
        };
    }
}
