package dev.weft.ib;

import dev.weft.linux.DescriptorWatcher;
import dev.weft.spi.TransportException;
import dev.weft.verbs.AsyncEvent;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.CompletionStatus;
import dev.weft.verbs.DeviceAttributes;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.ReceiveBatch;
import dev.weft.verbs.SharedReceiveQueue;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One port of one adapter as a worker has opened it: the queues and buffers that its links share. */
final class Adapter {
    private static final Logger LOG = LoggerFactory.getLogger(Adapter.class);
    private static final int POLL_BATCH = 64;
    private static final int FIRST_COMPLETIONS = 4095;
    private static final int LAST_BYTES_POLLS = 100;
    private static final long LAST_BYTES_PAUSE_NANOS = 1_000_000;

    final Environment environment;
    final OpenDevice device;
    final DeviceAttributes limits;
    final Buffers buffers;
    final CompletionQueue completions;
    private final String name;
    private final int portNumber;
    private final DescriptorWatcher watcher;
    private final SharedReceiveQueue receiveQueue;
    private final ReceiveBatch receives;
    private final int repostBatch;
    private final LinkTable links;
    private final Wireup wireup;
    private int inlineSize;
    private int completionsNeeded;
    /** What {@link #arm} took from the queue, where it may not call handlers. */
    private int polledAhead;

    private boolean armed;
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
        int depth = environment.settings().get(IbSettings.RECEIVE_DEPTH);
        repostBatch = Math.min(32, depth / 4);
        completionsNeeded = depth;

        device = new OpenDevice(environment.hardware().open(local.adapter()));
        undo.push(device::close);
        limits = device.device.attributes();
        buffers = new Buffers(device.domain, environment.settings());
        undo.push(buffers.region::close);
        completions = device.device.createCompletionQueue(
                Math.min(limits.maxCompletions(), Math.max(FIRST_COMPLETIONS, depth)), POLL_BATCH);
        undo.push(completions::close);
        receiveQueue = device.domain.createSharedReceiveQueue(depth);
        undo.push(receiveQueue::close);
        receives = receiveQueue.receives();
        for (int i = 0; i < depth; i++) {
            int offset = i * Buffers.MESSAGE_SIZE;
            receives.add(RequestId.of(RequestId.RECEIVE, 0, offset), buffers.region, offset, Buffers.MESSAGE_SIZE);
        }
        receives.post();
        links = new LinkTable(environment.worker());
        wireup = new Wireup(this);
        watcher.add(completions.descriptor());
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

    /** Makes a link's pair. Adapters do not tell their inline limit, so it is found by trying. */
    QueuePair createPair(int depth) throws IOException {
        reserveCompletions(depth);
        for (int size = inlineSize; ; size = size > 32 ? size / 2 : 0) {
            try {
                QueuePair pair = device.domain.createQueuePair(completions, receiveQueue, depth, size);
                inlineSize = size;
                return pair;
            } catch (VerbsException e) {
                if (size == 0) {
                    releaseCompletions(depth);
                    throw environment.hardware().explain(e);
                }
            }
        }
    }

    /** An overflow would fail every link, and a failing pair completes all its requests, signalled or not. */
    void reserveCompletions(int count) throws IOException {
        int needed = completionsNeeded + count;
        if (needed > limits.maxCompletions()) {
            throw new TransportException(
                    "the " + limits.maxCompletions() + " completion entries of " + name
                            + " allow this worker no more links",
                    "lower ib.send-depth, or use more workers");
        }
        if (needed > completions.capacity()) {
            try {
                completions.resize((int) Math.min(limits.maxCompletions(), 2L * needed));
            } catch (VerbsException e) {
                throw environment.hardware().explain(e);
            }
        }
        completionsNeeded = needed;
    }

    void releaseCompletions(int count) {
        completionsNeeded -= count;
    }

    int poll() {
        if (!open) {
            return 0;
        }
        try {
            int count = polledAhead > 0 ? polledAhead : completions.poll();
            boolean drained = polledAhead == 0 && count < POLL_BATCH;
            polledAhead = 0;
            for (int entry = 0; entry < count && open; entry++) {
                dispatch(entry);
            }
            return count + links.resumeWaiting() + links.runTimers(drained);
        } catch (VerbsException e) {
            fail(e);
            return 1;
        }
    }

    private void dispatch(int entry) throws VerbsException {
        long id = completions.id(entry);
        CompletionStatus status = completions.status(entry);
        switch (RequestId.kind(id)) {
            case RequestId.RECEIVE -> onReceive(entry, id, status);
            case RequestId.LINK_SEND -> {
                IbLink link = links.find(RequestId.owner(id), completions.queuePair(entry));
                if (link != null) {
                    link.onSendCompletion(RequestId.number(id), status);
                }
            }
            default -> wireup.onCompletion(entry, id, status);
        }
    }

    private void onReceive(int entry, long id, CompletionStatus status) throws VerbsException {
        int offset = RequestId.number(id);
        if (status == CompletionStatus.SUCCESS) {
            int tag = completions.immediate(entry);
            IbLink link = links.find(Tag.link(tag), completions.queuePair(entry));
            if (link != null) {
                link.onMessage(Tag.type(tag), buffers.view(offset, completions.length(entry)));
            }
        } else if (status != CompletionStatus.WR_FLUSH_ERR) {
            IbLink link = links.search(completions.queuePair(entry));
            if (link != null) {
                link.fail(new IOException("receiving on " + name + " failed: " + status.meaning()));
            }
        }
        if (open) {
            receives.add(id, buffers.region, offset, Buffers.MESSAGE_SIZE);
            if (receives.size() >= repostBatch) {
                receives.post();
            }
        }
    }

    boolean arm() {
        if (!open) {
            return true;
        }
        if (polledAhead > 0 || links.canResume()) {
            return false;
        }
        try {
            if (!armed) {
                completions.arm();
                armed = true;
            }
            polledAhead = completions.poll();
            return polledAhead == 0;
        } catch (VerbsException e) {
            environment.worker().execute(() -> fail(e));
            return false;
        }
    }

    /** Empties both descriptors, and returns how many asynchronous events there were. */
    int takeEvents() {
        if (open && completions.takeEvent()) {
            armed = false;
            // If the other descriptor is readable too, the watcher says so again.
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
            case DEVICE_FATAL, CQ_ERR, SRQ_ERR -> fail(cause);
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
            case QP_LAST_WQE_REACHED -> {
                if (link != null) {
                    link.onStoppedReceiving();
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
            watcher.remove(completions.descriptor());
            watcher.remove(device.device.eventDescriptor());
            Teardown.close(receiveQueue);
            Teardown.close(completions);
            Teardown.close(buffers.region);
            device.close();
        }
    }
}
