package dev.weft.testkit;

import dev.weft.spi.PeerText;
import java.net.BindException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Who is at which label of one {@link MemoryTransport}. Any thread may use it. */
final class Directory<T> {
    private final String scheme;
    private final Map<String, T> entries = new ConcurrentHashMap<>();
    private final AtomicInteger lastNumber = new AtomicInteger();

    Directory(String scheme) {
        this.scheme = scheme;
    }

    /** Returns the label in {@code uri}, or else one that was never used. */
    String labelFor(Optional<URI> uri) {
        return uri.map(MemoryTransport::labelOf).orElseGet(() -> "~" + lastNumber.incrementAndGet());
    }

    void bind(String label, T entry) throws BindException {
        if (entries.putIfAbsent(label, entry) != null) {
            throw new BindException(uriOf(label) + " is in use");
        }
    }

    void unbind(String label, T entry) {
        entries.remove(label, entry);
    }

    @Nullable
    T find(String label) {
        return entries.get(label);
    }

    String uriOf(String label) {
        return scheme + "://" + PeerText.escape(label);
    }
}
