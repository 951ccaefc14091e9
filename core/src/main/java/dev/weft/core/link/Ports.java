package dev.weft.core.link;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.plugin.Transports;
import dev.weft.core.tls.Tls;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The ports of one worker, each opened when it is first needed. Worker's thread only. */
public final class Ports {
    private final Map<String, OpenPort> open = new LinkedHashMap<>();
    private final Transports transports;
    private final EventLoop loop;
    private final Optional<Tls> tls;
    private final MemoryBudget memory;

    public Ports(Transports transports, EventLoop loop, Optional<Tls> tls, MemoryBudget memory) {
        this.transports = transports;
        this.loop = loop;
        this.tls = tls;
        this.memory = memory;
    }

    /** Returns the port of a transport that has been probed. */
    public OpenPort get(String transport) throws IOException {
        if (loop.isStopped()) {
            throw new IOException("the node is closed");
        }
        OpenPort port = open.get(transport);
        if (port == null || port.isClosed()) {
            port = new OpenPort(
                    transports.provider(transport).orElseThrow(), transports.transport(transport), loop, tls, memory);
            open.put(transport, port);
        }
        return port;
    }

    /** Any thread. */
    public boolean hasTls() {
        return tls.isPresent();
    }

    /** Returns whether some channel's last frames may still be on their way. */
    public boolean anyLingering() {
        return open.values().stream().flatMap(port -> port.channels().stream()).anyMatch(Channel::isLingering);
    }

    public void close() {
        open.values().forEach(OpenPort::close);
    }
}
