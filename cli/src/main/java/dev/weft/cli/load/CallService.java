package dev.weft.cli.load;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Answers one connection's calls: those of {@link Control}, and all others with an echo. Worker's thread only. */
final class CallService {
    /** The most that a peer can make it allocate, for a region and again for replies. */
    private static final long MOST_BYTES = 1L << 30;

    private static final int MOST_PLACES = Connection.MAX_OPERATIONS;

    private final Connection connection;
    private final LongFunction<Block> allocate;
    private @Nullable Block block;
    private int placeSize;
    private ByteBuffer zeros = ByteBuffer.allocate(0);
    private long echoed;

    CallService(Connection connection, LongFunction<Block> allocate) {
        this.connection = connection;
        this.allocate = allocate;
    }

    void take(Message request, Call call) {
        try {
            switch (Control.kind(request)) {
                case Control.SHARE -> reply(call, share(Control.field(request, 0), Control.field(request, 1)));
                case Control.INSPECT ->
                    reply(call, holds(Control.field(request, 0), Control.field(request, 1)) ? 1 : 0);
                case Control.FETCH -> call.replyBorrowed(zeros(Control.field(request, 0)));
                case Control.TALLY -> reply(call, echoed);
                default -> {
                    echoed++;
                    call.reply(request);
                }
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException | WeftException | OutOfMemoryError e) {
            call.fail(String.valueOf(e.getMessage()));
        }
    }

    void close() {
        if (block != null) {
            block.close();
        }
    }

    private long share(long places, long size) {
        if (block != null || places < 1 || places > MOST_PLACES || size < 0 || size > MOST_BYTES / places) {
            throw new IllegalArgumentException("a test can have one region, of at most " + MOST_BYTES + " bytes, not "
                    + places + " times " + size);
        }
        Block shared = allocate.apply(Math.max(1, places * size));
        block = shared;
        placeSize = (int) size;
        for (int place = 0; place < places; place++) {
            Numbered.fill(shared.slice(place * size, placeSize), place);
        }
        return connection.share(shared, Access.READ_WRITE).key();
    }

    private boolean holds(long place, long number) {
        return block != null && Numbered.matches(block.slice(place * placeSize, placeSize), number);
    }

    private ByteBuffer zeros(long size) {
        if (size < 0 || size > Math.min(MOST_BYTES, connection.maxMessageSize())) {
            throw new IllegalArgumentException("a reply cannot have " + size + " bytes");
        }
        if (zeros.capacity() < size) {
            zeros = ByteBuffer.allocateDirect((int) size);
        }
        return zeros.slice(0, (int) size);
    }

    private static void reply(Call call, long value) {
        call.reply(ByteBuffer.allocate(Long.BYTES).putLong(0, value));
    }
}
