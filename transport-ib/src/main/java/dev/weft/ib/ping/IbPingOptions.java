package dev.weft.ib.ping;

import java.time.Duration;

/**
 * How a client or a server is opened. Immutable; start from {@link #DEFAULTS}. A value that is out of range throws
 * {@link IllegalArgumentException}.
 *
 * @param adapter the local adapter; empty for the first that has an active port
 * @param port the local port; 0 for the first that is active
 * @param oui the vendor's number in each datagram, which must be the same at both ends
 * @param timeout how long a client waits for each of its three attempts
 * @param managerLid where a client resolves GUIDs; 0 for the port's own subnet manager
 */
public record IbPingOptions(String adapter, int port, int oui, Duration timeout, int managerLid) {
    /** The first active port, OpenIB's OUI, and one second. */
    public static final IbPingOptions DEFAULTS = new IbPingOptions("", 0, 0x001405, Duration.ofSeconds(1), 0);

    static final int PING_CLASS = 0x32;

    public IbPingOptions {
        require(adapter.matches("([\\w.:-]{1,19})?"), "an adapter's name has at most 19 letters, digits and _.:-");
        require(port >= 0 && port <= 254, "a port number must be from 0 to 254");
        require(oui >= 1 && oui <= 0xffffff, "an OUI must be from 1 to 0xffffff");
        require(
                timeout.compareTo(Duration.ofMillis(1)) >= 0 && timeout.compareTo(Duration.ofHours(1)) <= 0,
                "a time-out must be from 1 ms to an hour");
        require(
                managerLid >= 0 && managerLid <= Destination.MAX_LID,
                "the subnet manager's LID must be from 1 to 0xbfff");
    }

    /** Returns these options for another local port. */
    public IbPingOptions withPort(String adapter, int port) {
        return new IbPingOptions(adapter, port, oui, timeout, managerLid);
    }

    /** Returns these options with another OUI. */
    public IbPingOptions withOui(int oui) {
        return new IbPingOptions(adapter, port, oui, timeout, managerLid);
    }

    /** Returns these options with another time-out. */
    public IbPingOptions withTimeout(Duration timeout) {
        return new IbPingOptions(adapter, port, oui, timeout, managerLid);
    }

    /** Returns these options with another subnet manager. */
    public IbPingOptions withManagerLid(int managerLid) {
        return new IbPingOptions(adapter, port, oui, timeout, managerLid);
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw new IllegalArgumentException(rule);
        }
    }
}
