package dev.weft.core.session;

import dev.weft.Settings;
import dev.weft.core.settings.CoreSettings;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The settings that sessions use, read once. Times are in nanoseconds and sizes in bytes. */
public record Limits(
        long connectTimeout,
        long pathTimeout,
        long suspectTimeout,
        long peerTimeout,
        long sendTimeout,
        long closeTimeout,
        long handshakeTimeout,
        int maxMessageSize,
        int maxAddressSize,
        int maxConnections,
        int maxHandshakes,
        int maxLanes,
        long sendBuffer,
        long receiveWindow) {

    static Limits of(Settings settings) {
        return new Limits(
                settings.get(CoreSettings.CONNECT_TIMEOUT).toNanos(),
                settings.get(CoreSettings.PATH_TIMEOUT).toNanos(),
                settings.get(CoreSettings.SUSPECT_TIMEOUT).toNanos(),
                settings.get(CoreSettings.PEER_TIMEOUT).toNanos(),
                settings.find(CoreSettings.SEND_TIMEOUT).map(Duration::toNanos).orElse(Long.MAX_VALUE),
                settings.get(CoreSettings.CLOSE_TIMEOUT).toNanos(),
                settings.get(CoreSettings.HANDSHAKE_TIMEOUT).toNanos(),
                settings.get(CoreSettings.MAX_MESSAGE_SIZE).intValue(),
                settings.get(CoreSettings.MAX_ADDRESS_SIZE).intValue(),
                settings.get(CoreSettings.MAX_CONNECTIONS),
                settings.get(CoreSettings.MAX_HANDSHAKES),
                settings.get(CoreSettings.MAX_LANES),
                settings.get(CoreSettings.SEND_BUFFER),
                settings.get(CoreSettings.RECEIVE_WINDOW));
    }

    /** Writes a time for an error message. */
    public static String readable(long nanos) {
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos);
        return millis % 1000 == 0 && millis > 0 ? millis / 1000 + " s" : millis + " ms";
    }
}
