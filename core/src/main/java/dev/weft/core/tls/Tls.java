package dev.weft.core.tls;

import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/** A node's TLS 1.3, with mutual authentication. Any thread may use it. */
public final class Tls {
    private static final String PROTOCOL = "TLSv1.3";
    private static final String FASTEST_SUITE = "TLS_AES_128_GCM_SHA256";

    private final SSLContext sslContext;
    private final String[] suites;
    private final Map<PortContext, Scratch> scratchByWorker = Collections.synchronizedMap(new WeakHashMap<>());

    private Tls(SSLContext sslContext, String[] suites) {
        this.sslContext = sslContext;
        this.suites = suites;
    }

    /**
     * Returns the TLS that {@code supplied} or else the {@code tls.*} settings ask for, if any. It reads files.
     *
     * @throws SettingsException if they ask for it and it cannot work
     */
    public static Optional<Tls> from(Settings settings, Optional<SSLContext> supplied) {
        if (supplied.isPresent()) {
            return Optional.of(new Tls(supplied.get(), suitesOf(supplied.get())));
        }
        return KeyStores.contextFrom(settings, PROTOCOL).map(context -> {
            String[] suites = suitesOf(context);
            Arrays.sort(suites, Comparator.comparing(suite -> !suite.equals(FASTEST_SUITE)));
            return new Tls(context, suites);
        });
    }

    private static String[] suitesOf(SSLContext context) {
        try {
            if (!List.of(context.getSupportedSSLParameters().getProtocols()).contains(PROTOCOL)) {
                throw new SettingsException("the supplied SSLContext does not support TLS 1.3");
            }
            return context.getDefaultSSLParameters().getCipherSuites();
        } catch (IllegalStateException e) {
            throw new SettingsException("the supplied SSLContext is not initialised; call its init method first");
        }
    }

    /** Like {@link #wrap}, for an established link that has {@linkplain TlsLink#leaveWorker left} another worker. */
    public void move(TlsLink link, StreamLink wire, LinkHandler above, PortContext context, MemoryBudget memory) {
        link.joinWorker(wire, above, context, scratchByWorker.computeIfAbsent(context, key -> new Scratch()), memory);
    }

    /**
     * Puts TLS between {@code wire} and {@code above}. The caller then calls {@link TlsLink#onConnected}, on both ends,
     * and forwards the wire's events to the result. Worker's thread only.
     */
    public TlsLink wrap(StreamLink wire, boolean dialler, LinkHandler above, PortContext context, MemoryBudget memory) {
        SSLEngine engine = sslContext.createSSLEngine();
        engine.setUseClientMode(dialler);
        engine.setEnabledProtocols(new String[] {PROTOCOL});
        engine.setEnabledCipherSuites(suites);
        engine.setNeedClientAuth(true);
        return new TlsLink(
                engine, wire, above, context, scratchByWorker.computeIfAbsent(context, key -> new Scratch()), memory);
    }
}
