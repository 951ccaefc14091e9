package dev.weft.core.tls;

import dev.weft.Settings;
import dev.weft.SettingsException;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a context in step with the {@code tls.*} files, from a thread of its own. It compares their contents: a swapped
 * link above a file, as Kubernetes makes, raises no event on it, and a copy may keep the old time.
 */
final class KeyWatcher {
    private static final Logger LOG = LoggerFactory.getLogger(KeyWatcher.class);
    private static final long INTERVAL_MILLIS = 1000;
    /** Files are replaced one after another, so a change counts only when it is still the same after this time. */
    private static final long SETTLE_MILLIS = 100;

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Settings settings;
    private final PeerRules rules;
    private volatile SSLContext context;
    private KeyStores inUse;
    private KeyStores lastRead;
    private String lastProblem = "";

    /** Loads {@code files}, or throws {@link SettingsException}. */
    KeyWatcher(Settings settings, KeyStores files, PeerRules rules) {
        KeyStores.Loaded loaded = files.load(rules);
        this.settings = settings;
        this.rules = rules;
        this.context = loaded.context();
        this.inUse = files;
        this.lastRead = files;
        Refusal.lapse(loaded.own())
                .ifPresent(lapse -> LOG.warn(
                        "Peers will refuse this node, since its TLS certificate {}; {}", lapse, PeerRules.RENEW));
    }

    void start(String threadName) {
        if (inUse.canBeReadAgain()) {
            Thread thread = new Thread(this::watch, threadName);
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** Any thread. */
    SSLContext context() {
        return context;
    }

    void close() {
        closed.countDown();
    }

    private void watch() {
        try {
            long pause = INTERVAL_MILLIS;
            while (!closed.await(pause, TimeUnit.MILLISECONDS)) {
                try {
                    pause = look() ? INTERVAL_MILLIS : SETTLE_MILLIS;
                } catch (OutOfMemoryError e) {
                    // The heap may have room again next time, and the certificate will still need renewing.
                    pause = INTERVAL_MILLIS;
                }
            }
        } catch (InterruptedException e) {
            LOG.warn("The tls.* files are no longer watched, since the thread was interrupted");
        }
    }

    /** Returns false if the files have not settled. */
    private boolean look() {
        try {
            KeyStores before = lastRead;
            lastRead = KeyStores.read(settings).orElseThrow();
            if (!lastRead.equals(before)) {
                return false;
            }
            if (!lastRead.equals(inUse)) {
                use(lastRead);
            }
            lastProblem = "";
        } catch (RuntimeException e) {
            String problem = e instanceof SettingsException ? String.valueOf(e.getMessage()) : e.toString();
            if (!problem.equals(lastProblem)) {
                LOG.warn("Keeping the previous TLS keys until the files are corrected: {}", problem);
            }
            lastProblem = problem;
        }
        return true;
    }

    private void use(KeyStores files) {
        KeyStores.Loaded loaded = files.load(rules);
        Optional<String> lapse = Refusal.lapse(loaded.own());
        if (lapse.isPresent()) {
            throw files.certificate().problem("its certificate " + lapse.get());
        }
        context = loaded.context();
        inUse = files;
        LOG.info(
                "Loaded the changed TLS files; new links show {}, valid until {}",
                Identity.of(loaded.own()),
                loaded.own().getNotAfter().toInstant());
    }
}
