package dev.weft.spi;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes the events of a {@link DatagramEndpoint}, on the worker's thread. Weft implements it; its methods do not throw. */
public interface DatagramHandler {
    /**
     * Takes one packet: the remaining bytes of the endpoint's own buffer, which is lent for this call. Padding may
     * follow the payload. The handler may change the position and limit, but not the content.
     */
    void onDatagram(ByteBuffer packet);

    /** Says that the endpoint can no longer work. The handler then fails its links and closes it. */
    void onFailed(IOException cause);
}
