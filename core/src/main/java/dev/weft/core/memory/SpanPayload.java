package dev.weft.core.memory;

import dev.weft.Payload;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** One hold on kept bytes. */
public final class SpanPayload implements Payload {
    private static final AtomicReferenceFieldUpdater<SpanPayload, Span> BYTES =
            AtomicReferenceFieldUpdater.newUpdater(SpanPayload.class, Span.class, "bytes");

    private final @Nullable Retained owner;
    private volatile @Nullable Span bytes;

    SpanPayload(Span bytes, @Nullable Retained owner) {
        BYTES.lazySet(this, bytes); // A volatile write would put a fence on the path of each reply.
        this.owner = owner;
    }

    /** Takes over an array that is too small to be worth counting. */
    public static Payload of(byte[] bytes) {
        return new SpanPayload(new Span(ByteBuffer.wrap(bytes)), null);
    }

    @Override
    public int size() {
        return (int) open().size();
    }

    @Override
    public byte getByte(int offset) {
        Span span = open(offset, 1);
        return span.segmentAt(offset).get(span.indexOf(offset));
    }

    @Override
    public int getInt(int offset) {
        Span span = open(offset, Integer.BYTES);
        return span.runAt(offset) >= Integer.BYTES
                ? span.segmentAt(offset).getInt(span.indexOf(offset))
                : gather(offset, Integer.BYTES).getInt(0);
    }

    @Override
    public long getLong(int offset) {
        Span span = open(offset, Long.BYTES);
        return span.runAt(offset) >= Long.BYTES
                ? span.segmentAt(offset).getLong(span.indexOf(offset))
                : gather(offset, Long.BYTES).getLong(0);
    }

    @Override
    public void copyTo(int offset, byte[] target, int targetOffset, int length) {
        copyTo(offset, ByteBuffer.wrap(target, targetOffset, length), length);
    }

    @Override
    public void copyTo(int offset, ByteBuffer target, int length) {
        Span span = open(offset, length);
        if (length > target.remaining()) {
            throw new BufferOverflowException();
        }
        int start = target.position();
        for (int done = 0; done < length; ) {
            int at = offset + done;
            int count = Math.min(span.runAt(at), length - done);
            target.put(start + done, span.segmentAt(at), span.indexOf(at), count);
            done += count;
        }
        target.position(start + length);
    }

    @Override
    public byte[] toByteArray() {
        return gather(0, size()).array();
    }

    @Override
    public List<ByteBuffer> buffers() {
        Span span = open();
        return Arrays.stream(span.slices(0, span.size()))
                .map(ByteBuffer::asReadOnlyBuffer)
                .toList();
    }

    @Override
    public Payload retain() {
        Span span = open();
        Payload another = owner == null ? new SpanPayload(span, null) : owner.holdAgain();
        if (another == null) {
            throw closed();
        }
        return another;
    }

    @Override
    public void close() {
        if (BYTES.getAndSet(this, null) != null && owner != null) {
            owner.letGo();
        }
    }

    private ByteBuffer gather(int offset, int length) {
        ByteBuffer copy = ByteBuffer.allocate(length);
        copyTo(offset, copy, length);
        return copy;
    }

    private Span open(int offset, int length) {
        Span span = open();
        Objects.checkFromIndexSize(offset, length, span.size());
        return span;
    }

    private Span open() {
        Span span = bytes;
        if (span == null) {
            throw closed();
        }
        return span;
    }

    private static IllegalStateException closed() {
        return new IllegalStateException("the payload is closed");
    }
}
