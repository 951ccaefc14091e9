package dev.weft.ib;

import dev.weft.linux.DescriptorWatcher;
import dev.weft.spi.TransportException;
import dev.weft.verbs.AsyncEvent;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.CompletionStatus;
import dev.weft.verbs.DeviceAttributes;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One port of one adapter as a worker has opened it: the queues and buffers that its links share. */
final class Adapter {
    private static final Logger LOG = LoggerFactory.getLogger(Adapter.class);
    private static final int LAST_BYTES_POLLS = 100;
    private static final long LAST_BYTES_PAUSE_NANOS = 1_000_000;
    private static final long WINDOW_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(1);

    final Environment environment;
    final OpenDevice device;
    final DeviceAttributes limits;
    final Buffers buffers;
    final RegisteredBlocks blocks = new RegisteredBlocks(this);
    private final CompletionQueues completions;
    private final String name;
    private final int portNumber;
    private final DescriptorWatcher watcher;
    private final LinkTable links;
    private final Wireup wireup;
    private int inlineSize;
    private long windowsFrom;
    private boolean open = true;

    static Adapter open(Environment environment, LocalPort local, DescriptorWatcher watcher) throws IOException {
        ArrayDeque<Runnable> undo = new ArrayDeque<>();
        try {
            Adapter adapter = new Adapter(environment, local, watcher, undo);
            undo.clear();
            return adapter;
        } catch (VerbsException e) {
            throw environment.hardware().explain(e);
        } catch (OutOfMemoryError e) {
            throw new TransportException(
                    "there is no direct memory for the buffers of " + local.name(), "raise -XX:MaxDirectMemorySize", e);
        } finally {
            undo.forEach(Runnable::run);
        }
    }

    private Adapter(Environment environment, LocalPort local, DescriptorWatcher watcher, ArrayDeque<Runnable> undo)
            throws IOException {
        this.environment = environment;
        this.watcher = watcher;
        name = local.name();
        portNumber = local.number();
        inlineSize = environment.settings().get(IbSettings.INLINE_SIZE);
        windowsFrom = environment.worker().nanoTime();

        device = new OpenDevice(environment.hardware().open(local.adapter()));
        undo.push(device::close);
        limits = device.device.attributes();
        buffers = new Buffers(device.domain, environment.settings());
        undo.push(buffers.region::close);
        completions = new CompletionQueues(device.device, limits.maxCompletions(), watcher, this::dispatch);
        links = new LinkTable(environment.worker());
        wireup = new Wireup(this);
        watcher.add(device.device.eventDescriptor());
    }

    String name() {
        return name;
    }

    int portNumber() {
        return portNumber;
    }

    boolean isOpen() {
        return open;
    }

    LinkTable links() {
        return links;
    }

    Wireup wireup() {
        return wireup;
    }

    /** Returns whether a link can open memory to its peer alone. */
    boolean offersWindows() {
        return limits.hasWindows() && environment.worker().nanoTime() - windowsFrom >= 0;
    }

    /** Offers no windows for a while. Each try pins memory, and a bind that fails costs its link. */
    void onWindowFailed(IOException cause) {
        windowsFrom = environment.worker().nanoTime() + WINDOW_PAUSE_NANOS;
        environment.hardware().warnWithoutWindows(name, cause);
    }

    /** Makes a link's pair. Adapters do not tell their inline limit, so it is found by trying. */
    QueuePair createPair(CompletionQueue queue, int depth) throws IOException {
        for (int size = inlineSize; ; size = size > 32 ? size / 2 : 0) {
            try {
                QueuePair pair =
                        device.domain.createQueuePair(QueuePair.Type.RELIABLE, queue, queue, depth, depth, size);
                inlineSize = size;
                return pair;
            } catch (VerbsException e) {
                if (size == 0) {
                    throw environment.hardware().explain(e);
                }
            }
        }
    }

    CompletionQueues.Slice reserveCompletions(int count) throws IOException {
        try {
            return completions.reserve(count);
        } catch (VerbsException e) {
            throw environment.hardware().explain(e);
        }
    }

    int poll() {
        if (!open) {
            return 0;
        }
        try {
            links.serveOwing();
            return completions.poll() + links.resumeWaiting() + links.runTimers() + links.runIdleChecks();
        } catch (VerbsException e) {
            fail(e);
            return 1;
        }
    }

    private void dispatch(CompletionQueue queue, int entry) throws VerbsException {
        long id = queue.id(entry);
        int kind = RequestId.kind(id);
        if (kind == RequestId.WIREUP_RECEIVE || kind == RequestId.WIREUP_SEND) {
            wireup.onCompletion(queue, entry);
            return;
        }
        IbLink link = links.find(RequestId.owner(id), queue.queuePair(entry));
        if (link == null) {
            return;
        }
        CompletionStatus status = queue.status(entry);
        if (kind == RequestId.LINK_SEND) {
            link.onSendCompletion(RequestId.number(id), status);
        } else if (status == CompletionStatus.SUCCESS) {
            link.onReceive(queue.immediate(entry), queue.length(entry));
        } else if (status != CompletionStatus.WR_FLUSH_ERR) {
            // A flush follows a failed request or an event, which names the cause.
            link.fail(new IOException("receiving on " + name + " failed: " + status.meaning()));
        }
    }

    boolean arm() {
        if (!open) {
            return true;
        }
        if (links.hasWork()) {
            return false;
        }
        try {
            return completions.arm();
        } catch (VerbsException e) {
            environment.worker().execute(() -> fail(e));
            return false;
        }
    }

    /** Empties the descriptors, and returns how many asynchronous events there were. */
    int takeEvents() {
        if (open && completions.takeEvents()) {
            // If the device's descriptor is readable too, the watcher says so again.
            return 0;
        }
        int count = 0;
        for (AsyncEvent event; open && (event = device.device.nextEvent()) != null; count++) {
            onEvent(event);
        }
        return count;
    }

    private void onEvent(AsyncEvent event) {
        IOException cause = new IOException(name + ": " + event.type().meaning());
        IbLink link = event.type().subject() == AsyncEvent.Subject.QUEUE_PAIR ? links.search(event.number()) : null;
        boolean thisPort = event.type().subject() == AsyncEvent.Subject.PORT && event.number() == portNumber;
        if (thisPort) {
            wireup.forgetLocalPort();
        }
        switch (event.type()) {
            case DEVICE_FATAL, CQ_ERR -> fail(cause);
            case PORT_ERR, LID_CHANGE -> {
                if (thisPort) {
                    wireup.links().forEach(each -> each.fail(cause));
                }
            }
            case QP_FATAL, QP_REQ_ERR, QP_ACCESS_ERR -> {
                if (link != null) {
                    link.fail(cause);
                }
            }
            default -> LOG.debug("{}", cause.getMessage());
        }
    }

    /** Gives the adapter up. The next dial opens it afresh. */
    private void fail(IOException cause) {
        if (open) {
            LOG.warn("Closing {} and its listeners: {}", name, cause.getMessage());
            wireup.stopListening();
            wireup.links().forEach(link -> link.fail(cause));
            release();
        }
    }

    void closeLinks() {
        wireup.stopListening();
        wireup.links().forEach(IbLink::close);
    }

    /** Follows {@link #closeLinks}. Unlike a kernel's socket, a pair takes its unsent bytes with it: wait briefly. */
    void close() {
        for (int i = 0; i < LAST_BYTES_POLLS && open && wireup.links().stream().anyMatch(IbLink::isLingering); i++) {
            if (poll() == 0) {
                LockSupport.parkNanos(LAST_BYTES_PAUSE_NANOS);
            }
        }
        release();
    }

    private void release() {
        if (open) {
            open = false;
            wireup.close();
            blocks.close();
            watcher.remove(device.device.eventDescriptor());
            completions.close();
            Teardown.close(buffers.region);
            device.close();
        }
    }
}
