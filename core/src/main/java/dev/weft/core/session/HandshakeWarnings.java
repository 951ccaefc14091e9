package dev.weft.core.session;

import dev.weft.core.link.Channel;
import dev.weft.core.loop.Timers;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Decides which failed handshakes are worth a warning: each cause once a minute for each host. Worker's thread only. */
public final class HandshakeWarnings {
    private static final Logger LOG = LoggerFactory.getLogger(HandshakeWarnings.class);
    private static final int PER_PERIOD = 50;
    private static final int PER_HOST = 10;
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(60);
    /** What differs between two reports of one cause: the peer's quoted bytes, node ids, ports and sizes. */
    private static final Pattern PARTICULARS = Pattern.compile("\".*\"|\\p{XDigit}{8}-[\\p{XDigit}-]{27}|\\d+");

    private record Kind(String host, String cause) {}

    private final Set<Kind> warned = new HashSet<>();
    private final Timers.Timer period;
    private long repeats;
    private long unreported;

    HandshakeWarnings(Timers timers) {
        this.period = timers.create(this::endPeriod);
    }

    /** Returns the level at which to log that {@code channel} was dropped or refused for {@code cause}. */
    public Level levelFor(Channel channel, String cause) {
        if (!period.isRunning()) {
            period.start(PERIOD_NANOS);
        }
        // Probes and scans come from many hosts. They count as one, so that they cannot crowd out Weft's own peers.
        String host = channel.progress() == Channel.Progress.PEER_ANSWERED
                ? channel.wire().remoteHost()
                : "";
        Kind kind = new Kind(host, PARTICULARS.matcher(cause).replaceAll(""));
        if (warned.contains(kind)) {
            repeats++;
            return Level.DEBUG;
        }
        if (warned.size() == PER_PERIOD
                || warned.stream().filter(other -> other.host.equals(host)).count() == PER_HOST) {
            unreported++;
            return Level.DEBUG;
        }
        warned.add(kind);
        return Level.WARN;
    }

    private void endPeriod() {
        if (repeats + unreported > 0) {
            LOG.atLevel(unreported > 0 ? Level.WARN : Level.INFO)
                    .log(
                            "{} more links were dropped or refused in the last minute, {} of them for causes that only the debug log shows",
                            repeats + unreported,
                            unreported);
        }
        warned.clear();
        repeats = 0;
        unreported = 0;
    }
}
