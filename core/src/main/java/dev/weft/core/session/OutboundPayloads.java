package dev.weft.core.session;

import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.OperationRecords;
import dev.weft.core.wire.Subject;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The transfers of a session's operations that are being sent. They take turns, and end in any order. */
final class OutboundPayloads {
    /** With turns of one short piece, equal transfers would all end late and together. */
    private static final long TURN = 256 << 10;

    private static final int EAGER = 256 << 10;
    private static final int EAGER_WITH_PLACE = 1 << 20;

    private final Map<Long, OutboundPayload> open = new LinkedHashMap<>();
    private final ArrayDeque<OutboundPayload> line = new ArrayDeque<>();
    /** Those that the peer is done with, and that a link may still be reading. */
    private final ArrayDeque<OutboundPayload> ending = new ArrayDeque<>();

    private final ArrayDeque<Long> queriesOwed = new ArrayDeque<>();
    private long started;
    /** The offset at which the first in line gives way; 0 before its turn. */
    private long turnEnd;

    int count() {
        return open.size() + ending.size();
    }

    /** Returns how many there have ever been. */
    long started() {
        return started;
    }

    boolean hasEnding() {
        return !ending.isEmpty();
    }

    /** Numbers the next one, whose record will end at {@code recordEnd}; {@link #add} follows once that is written. */
    void prepare(OutboundPayload payload, long recordEnd) {
        int eager = payload.hasPlace ? EAGER_WITH_PLACE : open.size() < InboundPayloads.CLAIMS ? EAGER : 0;
        OutboundTransfer transfer = payload.transfer;
        transfer.start(OperationRecords.FIRST_TRANSFER + started, recordEnd, Math.min(transfer.size, eager));
    }

    void add(OutboundPayload payload) {
        started++;
        open.put(payload.transfer.id, payload);
        enqueue(payload);
    }

    /** Returns the next in turn that has bytes to send, if its record lies before {@code streamSent}. */
    @Nullable
    OutboundTransfer due(long streamSent, boolean onRail) {
        for (int left = line.size(); left >= 0 && !line.isEmpty(); left--) {
            OutboundPayload payload = line.element();
            OutboundTransfer transfer = payload.transfer;
            payload.isInLine = !transfer.due.isEmpty();
            if (payload.isInLine && transfer.recordEnd <= streamSent && (transfer.isAdmitted || !onRail)) {
                turnEnd = turnEnd == 0 ? transfer.due.start(0) + TURN : turnEnd;
                if (transfer.due.start(0) < turnEnd) {
                    return transfer;
                }
            }
            turnEnd = 0;
            line.remove();
            if (payload.isInLine) {
                line.add(payload);
            }
        }
        return null;
    }

    void onAdmit(FrameHeader admit) throws ProtocolException {
        OutboundPayload payload = find(admit.transfer);
        if (payload != null) {
            payload.transfer.admit(admit.round, admit.offset, admit.count);
            enqueue(payload);
        }
    }

    void onDone(long id) throws ProtocolException {
        OutboundPayload payload = find(id);
        if (payload != null) {
            end(payload);
        }
    }

    /** Sends no more of one. A later {@link #releaseEnded} frees it. */
    void end(OutboundPayload payload) {
        Long id = payload.transfer.id;
        if (open.containsKey(id)) {
            ending.add(payload);
            open.remove(id);
            payload.transfer.due.reset(0);
        }
    }

    /** Frees, at a later {@link #releaseEnded}, one that was never added. */
    void abandon(OutboundPayload payload) {
        ending.add(payload);
    }

    /** Frees the ended ones that no link reads, which runs the application's code. */
    void releaseEnded() {
        for (int left = ending.size(); left > 0 && !ending.isEmpty(); left--) {
            if (ending.element().transfer.marks.isClear()) {
                releaseFirst();
            } else {
                ending.add(ending.remove());
            }
        }
    }

    /** Starts over those whose records are sent again. On a new lane, the others wait to hear what is missing. */
    void rewind(long offset, boolean isNewLane) {
        if (isNewLane) {
            queriesOwed.clear();
        }
        for (OutboundPayload payload : open.values()) {
            if (payload.transfer.recordEnd > offset) {
                payload.transfer.restart();
                enqueue(payload);
            } else if (isNewLane) {
                payload.transfer.due.reset(0);
                queriesOwed.add(payload.transfer.id);
            }
        }
    }

    void writeQueries(Lane lane) {
        while (!queriesOwed.isEmpty() && lane.isReady()) {
            lane.writeControl(Frame.QUERY, new Subject(queriesOwed.remove()).encode());
        }
    }

    /** Returns whether a link could be reading memory of the application's. */
    boolean holdsBorrowed() {
        return Stream.concat(open.values().stream(), ending.stream())
                .anyMatch(payload -> payload.transfer.bytes.borrowed() != null);
    }

    /** Frees everything, which runs the application's code. */
    void discard() {
        List.copyOf(open.values()).forEach(this::end);
        line.clear();
        while (!ending.isEmpty()) {
            releaseFirst();
        }
    }

    /** If a full heap interrupts it, {@link #discard} still finds the payload. */
    private void releaseFirst() {
        ending.element().release();
        ending.remove();
    }

    /** Returns null for one that has ended. */
    private @Nullable OutboundPayload find(long id) throws ProtocolException {
        if (id < OperationRecords.FIRST_TRANSFER || id >= OperationRecords.FIRST_TRANSFER + started) {
            throw new ProtocolException("the peer named a transfer that has not been announced");
        }
        return open.get(id);
    }

    private void enqueue(OutboundPayload payload) {
        if (!payload.isInLine) {
            payload.isInLine = true;
            line.add(payload);
        }
    }
}
