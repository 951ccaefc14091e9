package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.PathReport;
import dev.weft.Peer;
import java.util.LinkedHashSet;
import java.util.Set;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the log and the flight recorder when a path is chosen, changed or lost. Any thread. */
public final class PathLog {
    private static final Logger LOG = LoggerFactory.getLogger(PathLog.class);
    private static final int REMEMBERED_FALLBACKS = 4096;

    private final Set<String> fallbacks = new LinkedHashSet<>();

    /** Logs that a better path failed, once for each peer and {@code failure}, however many connections meet it. */
    public synchronized void fellBack(Peer peer, ConnectionPath path, PathReport failure) {
        // The words of a failure hold times and ports, which differ from one attempt to the next.
        if (fallbacks.add(
                String.join(" ", peer.nodeId().toString(), failure.transport(), failure.local(), failure.code()))) {
            LOG.warn("Connecting to {} over {}", peer, path);
            if (fallbacks.size() > REMEMBERED_FALLBACKS) {
                fallbacks.remove(fallbacks.iterator().next());
            }
        }
    }

    void chosen(Peer peer, ConnectionPath path) {
        LOG.debug("Connected to {} over {}", peer, path);
        // Loading an event class costs start-up time, so none is touched until there is a recorder.
        if (FlightRecorder.isInitialized()) {
            filled(new Chosen(), peer, path, path.reason()).commit();
        }
    }

    void changed(Peer peer, ConnectionPath path) {
        LOG.info("The connection to {} moved to {}", peer, path);
        if (FlightRecorder.isInitialized()) {
            filled(new Changed(), peer, path, path.reason()).commit();
        }
    }

    void railJoined(Peer peer, ConnectionPath rail) {
        LOG.debug("The connection to {} also uses {}", peer, rail);
    }

    void lost(Peer peer, ConnectionPath path, String cause) {
        LOG.info("Lost the {} link to {} at {}: {}", path.transport(), peer, path.remoteAddress(), cause);
        if (FlightRecorder.isInitialized()) {
            filled(new Lost(), peer, path, cause).commit();
        }
    }

    private static PathEvent filled(PathEvent event, Peer peer, ConnectionPath path, String reason) {
        event.peer = peer.nodeId().toString();
        event.transport = path.transport();
        event.localDevice = path.localDevice();
        event.remoteDevice = path.remoteDevice();
        event.remoteAddress = path.remoteAddress();
        event.reason = reason;
        return event;
    }

    @Category("Weft")
    @StackTrace(false)
    abstract static class PathEvent extends Event {
        @Label("Peer")
        String peer = "";

        @Label("Transport")
        String transport = "";

        @Label("Local Device")
        String localDevice = "";

        @Label("Remote Device")
        String remoteDevice = "";

        @Label("Remote Address")
        String remoteAddress = "";

        @Label("Reason")
        String reason = "";
    }

    @Name("dev.weft.PathChosen")
    @Label("Path Chosen")
    static final class Chosen extends PathEvent {}

    @Name("dev.weft.PathChanged")
    @Label("Path Changed")
    static final class Changed extends PathEvent {}

    @Name("dev.weft.PathLost")
    @Label("Path Lost")
    static final class Lost extends PathEvent {}
}
