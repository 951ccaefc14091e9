package dev.weft.ib;

import dev.weft.linux.DescriptorWatcher;
import dev.weft.spi.TransportException;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.Device;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * An adapter's completion queues. An overflow would fail every pair on a queue, so each pair reserves room for all its
 * requests: a failing one completes them all, signalled or not. Several drivers cannot resize a queue, so when all are
 * full another is added, twice as large.
 */
final class CompletionQueues implements AutoCloseable {
    private static final int POLL_BATCH = 64;
    /** Drivers add one entry, and then round up to a power of two. */
    private static final int FIRST_CAPACITY = 8191;

    interface Handler {
        void onCompletion(CompletionQueue queue, int entry) throws VerbsException;
    }

    /** One queue, and how much of it is promised. */
    static final class Slice {
        final CompletionQueue queue;
        private final int capacity;
        private int reserved;
        private int released;
        /** What {@link #arm} took from the queue, where it may not call handlers. */
        private int polledAhead;

        private boolean armed;

        private Slice(CompletionQueue queue, int capacity) {
            this.queue = queue;
            this.capacity = capacity;
        }

        /** Gives up a destroyed pair's room. Its last completions may still be there, until the queue is next empty. */
        void release(int count) {
            released += count;
        }
    }

    private final Device device;
    private final int largest;
    private final DescriptorWatcher watcher;
    private final Handler handler;
    // Walked by index, because a handler may add to it, or close it.
    private final List<Slice> slices = new ArrayList<>();

    CompletionQueues(Device device, int largest, DescriptorWatcher watcher, Handler handler) {
        this.device = device;
        this.largest = largest;
        this.watcher = watcher;
        this.handler = handler;
    }

    /** Returns a queue in which {@code count} entries are now the caller's. */
    Slice reserve(int count) throws IOException {
        int capacity = FIRST_CAPACITY;
        for (Slice slice : slices) {
            if (slice.reserved + count <= slice.capacity) {
                slice.reserved += count;
                return slice;
            }
            capacity = 2 * slice.capacity + 1;
        }
        if (count > largest) {
            throw new TransportException(
                    "a queue pair needs " + count + " completion entries, but the limit of " + device.name() + " is "
                            + largest,
                    "lower ib.send-depth");
        }
        capacity = Math.min(largest, Math.max(capacity, count));
        Slice added = new Slice(device.createCompletionQueue(capacity, POLL_BATCH), capacity);
        try {
            watcher.add(added.queue.descriptor());
        } catch (IOException e) {
            Teardown.close(added.queue);
            throw e;
        }
        added.reserved = count;
        slices.add(added);
        return added;
    }

    /** Hands over one batch from each queue that is in use, and returns how many completions that was. */
    int poll() throws VerbsException {
        int total = 0;
        for (int i = 0; i < slices.size(); i++) {
            Slice slice = slices.get(i);
            int count = slice.polledAhead;
            slice.polledAhead = 0;
            if (count == 0 && slice.reserved > 0) {
                count = slice.queue.poll();
                if (count < POLL_BATCH) {
                    slice.reserved -= slice.released;
                    slice.released = 0;
                }
            }
            for (int entry = 0; entry < count && !slices.isEmpty(); entry++) {
                handler.onCompletion(slice.queue, entry);
            }
            total += count;
        }
        return total;
    }

    /** Asks for an event at the next completion, and returns false if one has come already. */
    boolean arm() throws VerbsException {
        for (int i = 0; i < slices.size(); i++) {
            Slice slice = slices.get(i);
            if (slice.polledAhead == 0 && slice.reserved > 0) {
                if (!slice.armed) {
                    slice.queue.arm();
                    slice.armed = true;
                }
                slice.polledAhead = slice.queue.poll();
            }
            if (slice.polledAhead > 0) {
                return false;
            }
        }
        return true;
    }

    /** Takes an event from each queue that has one, and returns whether any had. */
    boolean takeEvents() {
        boolean any = false;
        for (int i = 0; i < slices.size(); i++) {
            Slice slice = slices.get(i);
            if (slice.queue.takeEvent()) {
                slice.armed = false;
                any = true;
            }
        }
        return any;
    }

    /** Only after the pairs have been destroyed. */
    @Override
    public void close() {
        for (Slice slice : slices) {
            watcher.remove(slice.queue.descriptor());
            Teardown.close(slice.queue);
        }
        slices.clear();
    }
}
