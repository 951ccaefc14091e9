package dev.weft.it.load;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.SplittableRandom;

/** The owner of a counter and some pages, for one {@link Clerk}. It fails a call that shows something wrong. */
public final class Ledger implements MessageHandler {
    static final int PAGES = 4;
    static final int PAGE = 300_000;

    // A request starts with one of these and a number.
    static final int KEY = 0;
    static final int ECHO = 1;
    static final int CHECK_AND_CLEAR = 2;
    static final int COUNT = 3;

    private final BitSet handled = new BitSet();
    private final Block block;
    private int calls;
    private int messages;

    private Ledger(Block block) {
        this.block = block;
    }

    public static void main(String[] arguments) {
        Program.run(() -> {
            try (Node node = Weft.open()) {
                System.out.println("listening " + Program.listen(node, new Ledger(node.allocate(offsetOf(PAGES)))));
                Program.awaitCue();
            }
        });
    }

    /** The counter lies before the pages. */
    static long offsetOf(int page) {
        return Long.BYTES + (long) page * PAGE;
    }

    static ByteBuffer bytesOf(int put) {
        byte[] bytes = new byte[PAGE];
        new SplittableRandom(put).nextBytes(bytes);
        return ByteBuffer.allocateDirect(PAGE).put(0, bytes);
    }

    @Override
    public void onCall(Connection from, Message request, Call call) {
        int number = request.getInt(Integer.BYTES);
        switch (request.getInt(0)) {
            case KEY -> call.reply(answer(from.share(block, Access.READ_WRITE).key()));
            case ECHO -> {
                assertFalse(handled.get(number), "call " + number + " was handled twice");
                handled.set(number);
                calls++;
                call.reply(request);
            }
            case CHECK_AND_CLEAR -> {
                ByteBuffer page = block.slice(offsetOf(number % PAGES), PAGE);
                assertEquals(bytesOf(number), page, "the page after put " + number);
                page.put(new byte[PAGE]);
                call.reply(answer(0));
            }
            default -> call.reply(answer(calls));
        }
    }

    @Override
    public void onMessage(Connection from, Message message) {
        assertEquals(bytesOf(messages++), ByteBuffer.wrap(message.toByteArray()), "a message");
    }

    private static ByteBuffer answer(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(0, value);
    }
}
