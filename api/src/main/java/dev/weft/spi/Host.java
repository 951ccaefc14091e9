package dev.weft.spi;

import java.util.List;

/**
 * The inventory of the live host or, with {@code host.root}, of a saved one. A call may block
 * briefly. Any thread may use it. Only Weft implements this interface.
 */
public interface Host {
    /** Returns the folder that holds {@code sys/} and {@code proc/}. Plugins read those only through it. */
    java.nio.file.Path root();

    /** Returns whether this is a saved host, whose devices cannot be opened. */
    boolean isSaved();

    /** Returns what tells this host from others. */
    HostIdentity identity();

    /** Returns the kernel's network devices, up or down, sorted by name. */
    List<NetworkDevice> networkDevices();

    /** Returns the IPv4 and IPv6 routes of all tables; empty where the system does not show them. */
    List<IpRoute> routes();
}
