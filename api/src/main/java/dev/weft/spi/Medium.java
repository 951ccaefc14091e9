package dev.weft.spi;

/** What kind of link an interface gives. With {@code transports = auto} this ranks before cost. */
public enum Medium {
    /** Memory on one host. It ranks first. */
    SHARED_MEMORY,
    /** The kernel of one host. It ranks second. */
    LOOPBACK,
    /** An adapter that bypasses the kernel. It ranks by cost, but always ahead of {@link #NETWORK} on the same wire. */
    RDMA,
    /** Any other network. It ranks by cost. */
    NETWORK
}
