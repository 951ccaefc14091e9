package dev.weft.ib;

import dev.weft.verbs.CompletionStatus;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.SendBatch;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The datagram pair of one partition, with its buffers: first those for receiving, then those for sending. */
final class WireupQueue {
    private static final Logger LOG = LoggerFactory.getLogger(WireupQueue.class);
    private static final int KEY = 0x57656674;
    private static final int RECEIVES = 128;
    private static final int SENDS = 64;
    private static final int BUFFER_SIZE = QueuePair.DATAGRAM_HEADER_SIZE + WireupMessage.LARGEST;

    private final Adapter adapter;
    private final int partitionIndex;
    private final ByteBuffer bytes = ByteBuffer.allocateDirect((RECEIVES + SENDS) * BUFFER_SIZE);
    private final MemoryRegion region;
    private final QueuePair pair;
    private final ArrayDeque<Destination> sending = new ArrayDeque<>();
    private int nextSend;
    /** Tells completions from before a restart apart. */
    private short generation;

    WireupQueue(Adapter adapter, int partitionIndex) throws IOException {
        this.adapter = adapter;
        this.partitionIndex = partitionIndex;
        CompletionQueues.Slice completions = adapter.reserveCompletions(RECEIVES + SENDS);
        ProtectionDomain domain = adapter.device.domain;
        MemoryRegion registered = null;
        QueuePair made = null;
        try {
            registered = domain.register(bytes, MemoryRegion.Access.LOCAL);
            made = domain.createQueuePair(
                    QueuePair.Type.DATAGRAM, completions.queue, completions.queue, SENDS, RECEIVES, 0);
            region = registered;
            pair = made;
            start();
        } catch (VerbsException e) {
            Teardown.close(made);
            Teardown.close(registered);
            completions.release(RECEIVES + SENDS);
            throw adapter.environment.hardware().explain(e);
        }
    }

    int partitionIndex() {
        return partitionIndex;
    }

    int number() {
        return pair.number();
    }

    private void start() throws VerbsException {
        pair.startDatagram(adapter.portNumber(), partitionIndex, KEY);
        for (int buffer = 0; buffer < RECEIVES; buffer++) {
            addReceive(buffer);
        }
        pair.receives().post();
    }

    private void addReceive(int buffer) {
        pair.receives().add(id(RequestId.WIREUP_RECEIVE, buffer), region, buffer * BUFFER_SIZE, BUFFER_SIZE);
    }

    private long id(int kind, int buffer) {
        return RequestId.of(kind, partitionIndex, generation << 16 | buffer);
    }

    /** Drops the message if the queue is full: requests are repeated, and the rest is a courtesy. */
    void send(Destination to, WireupMessage message) {
        if (sending.size() == SENDS) {
            return;
        }
        int offset = (RECEIVES + nextSend) * BUFFER_SIZE;
        ByteBuffer out = bytes.slice(offset, WireupMessage.LARGEST);
        message.writeTo(out);
        SendBatch batch = pair.sends();
        batch.sendTo(id(RequestId.WIREUP_SEND, 0), region, offset, out.position(), to.handle, to.queuePair, KEY);
        batch.signalLast();
        try {
            batch.post();
        } catch (VerbsException e) {
            LOG.debug("Cannot send a datagram from {}: {}", adapter.name(), e.getMessage());
            return;
        }
        nextSend = (nextSend + 1) % SENDS;
        to.retain();
        sending.add(to);
    }

    /** Takes a completion, and returns the message that it brought, if any. */
    @Nullable
    WireupMessage onCompletion(long id, CompletionStatus status, int length) throws VerbsException {
        if (RequestId.number(id) >> 16 != generation) {
            return null;
        }
        if (status != CompletionStatus.SUCCESS) {
            // One datagram without a route, or too large, stops the pair. Peers know its number, so it must go on.
            LOG.debug("Restarting a datagram pair of {}: {}", adapter.name(), status.meaning());
            pair.reset();
            releaseSending();
            generation++;
            start();
            return null;
        }
        if (RequestId.kind(id) == RequestId.WIREUP_SEND) {
            sending.remove().release();
            return null;
        }
        int buffer = RequestId.number(id) & 0xffff;
        int header = QueuePair.DATAGRAM_HEADER_SIZE;
        WireupMessage message =
                WireupMessage.read(bytes.slice(buffer * BUFFER_SIZE + header, Math.max(0, length - header)));
        addReceive(buffer);
        pair.receives().post();
        return message;
    }

    private void releaseSending() {
        while (!sending.isEmpty()) {
            sending.remove().release();
        }
    }

    void close() {
        Teardown.close(pair);
        Teardown.close(region);
        releaseSending();
    }
}
