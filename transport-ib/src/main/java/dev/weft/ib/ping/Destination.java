package dev.weft.ib.ping;

/**
 * A port to ping. Immutable.
 *
 * @param lid a unicast LID, from 1 to 0xbfff
 * @param serviceLevel from 0 to 15
 */
public record Destination(int lid, int serviceLevel) {
    static final int MAX_LID = 0xbfff;

    public Destination {
        if (lid < 1 || lid > MAX_LID) {
            throw new IllegalArgumentException("a LID must be from 1 to 0xbfff");
        }
        if (serviceLevel < 0 || serviceLevel > 15) {
            throw new IllegalArgumentException("a service level must be from 0 to 15");
        }
    }

    /** Returns the port with this LID, at service level 0. */
    public static Destination ofLid(int lid) {
        return new Destination(lid, 0);
    }

    @Override
    public String toString() {
        return "Lid " + lid;
    }
}
