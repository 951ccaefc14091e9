package dev.weft.spi;

/**
 * Tells hosts apart. The numbers are opaque.
 *
 * @param machine the same for all processes under one running kernel
 * @param networkNamespace the same for those that also share a network namespace
 */
public record HostIdentity(long machine, long networkNamespace) {
    /** Returns how close {@code other} is. */
    public Locality localityOf(HostIdentity other) {
        if (machine != other.machine) {
            return Locality.REMOTE;
        }
        return networkNamespace == other.networkNamespace ? Locality.SAME_NAMESPACE : Locality.SAME_MACHINE;
    }
}
