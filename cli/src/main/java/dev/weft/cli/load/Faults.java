package dev.weft.cli.load;

/**
 * What went wrong with a run of numbered messages.
 *
 * @param lost how many were sent and never came
 * @param duplicated how many came again
 * @param reordered how many came after a later one
 * @param corrupt how many had a wrong length or a wrong byte
 */
public record Faults(long lost, long duplicated, long reordered, long corrupt) {
    /** Every message came once, in order and intact. */
    public static final Faults NONE = new Faults(0, 0, 0, 0);

    @Override
    public String toString() {
        return lost + " lost, " + duplicated + " duplicated, " + reordered + " reordered, " + corrupt + " corrupt";
    }
}
