package dev.weft.core.tls;

import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.settings.CoreSettings;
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
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

/** A node's TLS 1.3, with mutual authentication. Any thread may use it. */
public final class Tls {
    static final String PROTOCOL = "TLSv1.3";
    private static final String FASTEST_SUITE = "TLS_AES_128_GCM_SHA256";
    /** The JDK resumes a TLS session only with a known port, and a resumed one would show no certificate. */
    private static final int NO_PORT = -1;

    private final Supplier<SSLContext> sslContext;
    private final Runnable onClose;
    private final String[] suites;
    private final PeerRules rules;
    private final boolean verifiesHost;
    private final Map<PortContext, Scratch> scratchByWorker = Collections.synchronizedMap(new WeakHashMap<>());

    private Tls(Supplier<SSLContext> sslContext, Runnable onClose, PeerRules rules, Settings settings) {
        this.sslContext = sslContext;
        this.onClose = onClose;
        this.suites = suitesOf(sslContext.get());
        this.rules = rules;
        this.verifiesHost = settings.get(CoreSettings.TLS_VERIFY_HOST);
    }

    /**
     * Returns the TLS that {@code supplied} or else the {@code tls.*} settings ask for, if any. It reads files, and
     * watches them from a thread with that name until it is closed.
     *
     * @throws SettingsException if they ask for it and it cannot work
     */
    public static Optional<Tls> from(Settings settings, Optional<SSLContext> supplied, String threadName) {
        Optional<List<String>> peerNames = settings.find(CoreSettings.TLS_PEER_NAMES);
        if (!settings.get(CoreSettings.TLS_VERIFY_HOST) && peerNames.isEmpty()) {
            throw new SettingsException(CoreSettings.TLS_VERIFY_HOST + " is off, so any trusted certificate could"
                    + " pose as the server; list the peers in " + CoreSettings.TLS_PEER_NAMES);
        }
        PeerRules rules = new PeerRules(PeerNames.parse(peerNames));
        if (supplied.isPresent()) {
            return Optional.of(new Tls(supplied::get, () -> {}, rules, settings));
        }
        return KeyStores.read(settings).map(files -> {
            KeyWatcher watcher = new KeyWatcher(settings, files, rules);
            Tls tls = new Tls(watcher::context, watcher::close, rules, settings);
            Arrays.sort(tls.suites, Comparator.comparing(suite -> !suite.equals(FASTEST_SUITE)));
            watcher.start(threadName);
            return tls;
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
     *
     * @param host the name or address that a dialled peer's certificate must have; empty for any
     */
    public TlsLink wrap(
            StreamLink wire,
            boolean dialler,
            String host,
            LinkHandler above,
            PortContext context,
            MemoryBudget memory) {
        boolean checksHost = verifiesHost && !host.isEmpty();
        SSLEngine engine = checksHost
                ? sslContext.get().createSSLEngine(host, NO_PORT)
                : sslContext.get().createSSLEngine();
        engine.setUseClientMode(dialler);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setProtocols(new String[] {PROTOCOL});
        parameters.setCipherSuites(suites);
        parameters.setNeedClientAuth(true);
        if (checksHost) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            // A listener has one certificate, so the name need not travel in the clear.
            parameters.setServerNames(List.of());
        }
        engine.setSSLParameters(parameters);
        Scratch scratch = scratchByWorker.computeIfAbsent(context, key -> new Scratch());
        return new TlsLink(engine, rules, wire, above, context, scratch, memory);
    }

    /** Stops watching the files. */
    public void close() {
        onClose.run();
    }
}
