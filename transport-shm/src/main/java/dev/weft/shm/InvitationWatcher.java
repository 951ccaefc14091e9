package dev.weft.shm;

import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells listeners of their invitations, and removes those of dead diallers, on a thread of its own. The nodes of a
 * process share one, because a user may have only 128 inotify instances by default.
 */
final class InvitationWatcher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(InvitationWatcher.class);
    private static final long SWEEP_DELAY_MILLIS = 200;

    private static final Map<Path, InvitationWatcher> OPEN = new HashMap<>();

    private final Map<Long, Consumer<Invitation>> listeners = new ConcurrentHashMap<>();
    private final Path directory;
    private final WatchService service;
    private int users;

    private InvitationWatcher(Path directory) throws IOException {
        this.directory = directory;
        WatchService opened = null;
        try {
            opened = directory.getFileSystem().newWatchService();
            directory.register(opened, StandardWatchEventKinds.ENTRY_CREATE);
        } catch (IOException e) {
            Quietly.close(opened);
            throw new TransportException(
                    "cannot watch " + directory + ": " + e.getMessage(),
                    "raise the sysctls fs.inotify.max_user_instances and fs.inotify.max_user_watches",
                    e);
        }
        service = opened;
        Thread thread = new Thread(this::watch, "weft-shm-listener");
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns the folder's watcher, which the caller closes once. Any thread. */
    static InvitationWatcher open(Path directory) throws IOException {
        synchronized (OPEN) {
            InvitationWatcher watcher = OPEN.get(directory);
            if (watcher == null) {
                watcher = new InvitationWatcher(directory);
                OPEN.put(directory, watcher);
            }
            watcher.users++;
            return watcher;
        }
    }

    /** From now on passes each invitation for {@code listenerId} to {@code listener}, at least once. Any thread. */
    void add(long listenerId, Consumer<Invitation> listener) {
        listeners.put(listenerId, listener);
        sweep(); // A dialler may have seen the listener's claim already.
    }

    void remove(long listenerId) {
        listeners.remove(listenerId);
    }

    private void watch() {
        boolean unsettled = false;
        while (true) {
            try {
                WatchKey key = unsettled ? service.poll(SWEEP_DELAY_MILLIS, TimeUnit.MILLISECONDS) : service.take();
                unsettled = key == null ? sweep() : deliverAll(key) || unsettled;
            } catch (ClosedWatchServiceException | InterruptedException e) {
                LOG.debug("No longer watching {}", directory);
                return;
            } catch (OutOfMemoryError e) {
                // Every listener of the process depends on this thread. A sweep finds the invitations that it dropped.
                unsettled = true;
            }
        }
    }

    /** Returns whether the folder needs a sweep later. */
    private boolean deliverAll(WatchKey key) {
        try {
            boolean unsettled = false;
            for (WatchEvent<?> event : key.pollEvents()) {
                unsettled |= event.kind().equals(StandardWatchEventKinds.OVERFLOW)
                        ? sweep()
                        : Invitation.parse(directory, event.context().toString())
                                .map(this::deliver)
                                .orElse(false);
            }
            return unsettled;
        } finally {
            key.reset();
        }
    }

    /** Returns whether the invitation is for this process. */
    private boolean deliver(Invitation invitation) {
        Consumer<Invitation> listener = listeners.get(invitation.listenerId());
        if (listener != null && !invitation.isDraft()) {
            listener.accept(invitation);
        }
        return listener != null;
    }

    /** Goes through the whole folder, and returns whether it needs another look. */
    private boolean sweep() {
        boolean unsettled = false;
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory, "weft-*")) {
            for (Path entry : entries) {
                Invitation invitation = Invitation.parse(
                                directory, entry.getFileName().toString())
                        .orElse(null);
                if (invitation == null || !invitation.isOurs()) {
                    continue;
                }
                if (Claim.isTaken(directory, invitation.diallerId())) {
                    unsettled |= deliver(invitation);
                } else {
                    invitation.remove();
                }
            }
            return unsettled;
        } catch (IOException | DirectoryIteratorException e) {
            LOG.debug("Cannot sweep {}", directory, e);
            return true;
        }
    }

    @Override
    public void close() {
        synchronized (OPEN) {
            if (--users == 0) {
                OPEN.remove(directory);
                Quietly.close(service);
            }
        }
    }
}
