package dev.weft.spi;

import java.io.Closeable;
import java.io.IOException;

/**
 * A port whose accepted links can move to another worker. A listener then binds the transport once, on its first
 * worker, where it would otherwise bind an address for each.
 */
public interface HandOverPort extends StreamPort {
    /**
     * Lets go of an open link that this port has accepted, and keeps its peer from noticing. Bytes that were written must
     * still leave, and those that the handler has not had must reach the next one. From now on {@code link} counts as
     * closed. Weft never calls this from inside a handler.
     *
     * @return what {@link #adopt} needs. Weft passes it on or closes it, on any thread; closing ends the link.
     */
    Closeable release(StreamLink link) throws IOException;

    /**
     * Carries on with a link that another port of the same class has released, perhaps one of another node. The link
     * is connected already. If this throws, Weft closes {@code released}.
     */
    StreamLink adopt(Closeable released, LinkHandler handler) throws IOException;
}
