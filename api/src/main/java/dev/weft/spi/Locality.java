package dev.weft.spi;

/** How close two nodes are. */
public enum Locality {
    /** One kernel and one network namespace. */
    SAME_NAMESPACE,
    /** One kernel, but different network namespaces, as with two containers. */
    SAME_MACHINE,
    /** Different kernels. */
    REMOTE
}
