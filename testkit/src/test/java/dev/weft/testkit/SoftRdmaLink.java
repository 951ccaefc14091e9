package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.spi.StreamLink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A link of {@link SoftRdma}. As on an adapter, a write that is on its way lands until its owner closes the link. */
final class SoftRdmaLink implements RemoteMemoryLink, LinkHandler {
    private static final int SEGMENT = 16 << 10;
    /** The type, the number of the access, the key, the offset, the length asked for and that of the payload. */
    private static final int HEAD = 1 + 4 + 4 + 8 + 4 + 4;

    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private static final byte BYTES = 0;
    private static final byte READ = 1;
    private static final byte WRITE = 2;
    private static final byte DONE = 3;
    private static final byte REFUSED = 4;

    private record Shared(ByteBuffer memory, Access access) {}

    /** One segment of an access. */
    private record Request(ByteBuffer bytes, Consumer<Boolean> onAnswer) {}

    StreamLink wire;
    LinkHandler handler;

    private final SoftRdma network;
    private final Map<Integer, Shared> shared = new HashMap<>();
    private final Map<Integer, Request> requests = new HashMap<>();
    private final Set<Window> windows = new HashSet<>();
    private final ArrayDeque<ByteBuffer> stream = new ArrayDeque<>();

    /** Packets that touch memory only when their turn has come. */
    private final ArrayDeque<Supplier<ByteBuffer>> jobs = new ArrayDeque<>();

    private final ByteBuffer in = ByteBuffer.allocate(HEAD + SEGMENT);
    private ByteBuffer out = NOTHING;
    private int numbers;
    private boolean isJobsTurn;
    private boolean owesWritable;
    private boolean isClosed;

    SoftRdmaLink(SoftRdma network) {
        this.network = network;
    }

    @Override
    public Optional<Exposure> expose(MemoryRange memory, Access access, Consumer<byte[]> onReady) {
        if (memory.mapsFile() || memory.segments().size() > 1 || network.declines.getAsBoolean()) {
            return Optional.empty();
        }
        int key = numbers++;
        shared.put(key, new Shared(memory.segments().get(0), access));
        network.held++;
        onReady.accept(ByteBuffer.allocate(Integer.BYTES).putInt(key).array());
        return Optional.of(() -> {
            shared.remove(key);
            network.held--;
            return CompletableFuture.completedFuture(null);
        });
    }

    @Override
    public Optional<Window> attach(byte[] descriptor, long size, Access access) {
        if (network.declines.getAsBoolean()) {
            return Optional.empty();
        }
        int key = ByteBuffer.wrap(descriptor).getInt();
        Window window = new Window() {
            @Override
            public void read(long offset, ByteBuffer into, Completion completion) {
                start(READ, key, offset, into, completion);
            }

            @Override
            public void write(long offset, ByteBuffer from, Completion completion) {
                start(WRITE, key, offset, from, completion);
            }

            @Override
            public void close() {
                assertTrue(windows.remove(this), "a window was closed twice");
                network.held--;
            }
        };
        windows.add(window);
        network.held++;
        return Optional.of(window);
    }

    private void start(byte type, int key, long offset, ByteBuffer bytes, Completion completion) {
        assertFalse(isClosed, "an access on a closed link");
        if (network.declines.getAsBoolean()) {
            completion.onDeclined();
            return;
        }
        int segments = (bytes.capacity() + SEGMENT - 1) / SEGMENT;
        List<Boolean> answers = new ArrayList<>();
        Consumer<Boolean> onAnswer = isDone -> {
            answers.add(isDone);
            if (answers.size() == segments && answers.contains(false)) {
                completion.onDeclined();
            } else if (answers.size() == segments) {
                completion.onDone();
            }
        };
        for (int at = 0; at < bytes.capacity(); at += SEGMENT) {
            ByteBuffer part = bytes.slice(at, Math.min(SEGMENT, bytes.capacity() - at));
            int number = numbers++;
            long place = offset + at;
            requests.put(number, new Request(part, onAnswer));
            jobs.add(() -> packet(type, number, key, place, part.capacity(), type == WRITE ? part : NOTHING));
        }
        pump();
    }

    private static ByteBuffer packet(byte type, int number, int key, long offset, int length, ByteBuffer payload) {
        return ByteBuffer.allocate(HEAD + payload.remaining())
                .put(type)
                .putInt(number)
                .putInt(key)
                .putLong(offset)
                .putInt(length)
                .putInt(payload.remaining())
                .put(payload.duplicate())
                .flip();
    }

    private void pump() {
        while (!isClosed && (out.hasRemaining() || !stream.isEmpty() || !jobs.isEmpty())) {
            if (!out.hasRemaining()) {
                isJobsTurn = stream.isEmpty() || (!isJobsTurn && !jobs.isEmpty());
                out = isJobsTurn ? jobs.remove().get() : stream.remove();
            }
            try {
                wire.write(out);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            if (out.hasRemaining()) {
                return;
            }
        }
    }

    @Override
    public void write(ByteBuffer bytes) {
        while (bytes.hasRemaining() && stream.size() < 4) {
            int count = Math.min(SEGMENT, bytes.remaining());
            stream.add(packet(BYTES, 0, 0, 0, 0, bytes.slice(bytes.position(), count)));
            bytes.position(bytes.position() + count);
            pump();
        }
        owesWritable |= bytes.hasRemaining();
    }

    @Override
    public void onBytes(ByteBuffer bytes) {
        while (bytes.hasRemaining() && !isClosed) {
            int count = Math.min(packetSize() - in.position(), bytes.remaining());
            in.put(bytes.slice(bytes.position(), count));
            bytes.position(bytes.position() + count);
            if (in.position() == packetSize()) {
                onPacket(in.flip());
                in.clear();
            }
        }
        onWritable();
    }

    private int packetSize() {
        return HEAD + (in.position() < HEAD ? 0 : in.getInt(HEAD - Integer.BYTES));
    }

    private void onPacket(ByteBuffer packet) {
        byte type = packet.get();
        int number = packet.getInt();
        int key = packet.getInt();
        int offset = (int) packet.getLong();
        int length = packet.getInt();
        ByteBuffer payload = packet.position(HEAD).slice();
        switch (type) {
            case BYTES -> handler.onBytes(payload);
            case READ -> jobs.add(() -> answer(number, reach(key, offset, length, Access.WRITE)));
            case WRITE -> {
                Optional<ByteBuffer> written =
                        reach(key, offset, length, Access.READ).map(place -> place.put(payload));
                jobs.add(() -> answer(number, written));
            }
            default -> {
                Request request = requests.remove(number);
                if (payload.hasRemaining()) {
                    request.bytes.put(payload);
                }
                request.onAnswer.accept(type == DONE);
            }
        }
    }

    private Optional<ByteBuffer> reach(int key, int offset, int length, Access forbidding) {
        Shared region = shared.get(key);
        if (region == null) {
            return Optional.empty();
        }
        assertNotEquals(forbidding, region.access, "an access without the right");
        network.moved += length;
        return Optional.of(region.memory.slice(offset, length));
    }

    private static ByteBuffer answer(int number, Optional<ByteBuffer> payload) {
        return packet(payload.isPresent() ? DONE : REFUSED, number, 0, 0, 0, payload.orElse(NOTHING));
    }

    @Override
    public void onWritable() {
        pump();
        if (owesWritable && stream.isEmpty() && !isClosed) {
            owesWritable = false;
            handler.onWritable();
        }
    }

    @Override
    public void onConnected() {
        handler.onConnected();
    }

    @Override
    public void onFailed(IOException cause) {
        handler.onFailed(cause);
    }

    @Override
    public void close() {
        isClosed = true;
        shared.clear();
        List.copyOf(windows).forEach(Window::close);
        wire.close();
    }

    @Override
    public String localDevice() {
        return wire.localDevice();
    }

    @Override
    public String localAddress() {
        return wire.localAddress();
    }

    @Override
    public String remoteAddress() {
        return wire.remoteAddress();
    }
}
