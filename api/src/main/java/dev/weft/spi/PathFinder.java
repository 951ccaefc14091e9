package dev.weft.spi;

import java.util.List;

/** Judges the paths from all of one transport's interfaces at once. Any thread may use it, and it must not block. */
@FunctionalInterface
public interface PathFinder {
    /**
     * Returns at most one verdict for each usable interface; of paths that rank alike, the earlier wins. Interfaces
     * that have nothing to do with {@code remote} may be left out, provided that some verdict says why there is no
     * path. If the address is malformed, any runtime exception may be thrown.
     */
    List<Verdict> pathsTo(Address remote, Locality locality);

    /**
     * The verdict on one path.
     *
     * @param local the interface, as the port will be given it to dial from; the finder may have added properties
     * @param reachability whether the path is worth trying
     */
    record Verdict(InterfaceDescription local, Reachability reachability) {}
}
