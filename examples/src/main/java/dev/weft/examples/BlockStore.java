package dev.weft.examples;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Payload;
import dev.weft.Region;
import dev.weft.Weft;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Usage: {@code BlockStore [URI]}. A server keeps blocks in its memory, and a client writes and reads one. */
public final class BlockStore implements MessageHandler {
    private static final int BLOCK_SIZE = 4 << 20;
    private static final int BLOCKS = 16;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final Map<String, Long> offsets = new HashMap<>();
    private final Block memory;

    private BlockStore(Node node) {
        memory = node.allocate((long) BLOCKS * BLOCK_SIZE);
    }

    /** Answers the name of a block with a key to that block alone. */
    @Override
    public synchronized void onCall(Connection client, Message request, Call call) {
        String name = new String(request.toByteArray(), StandardCharsets.UTF_8);
        if (offsets.size() == BLOCKS && !offsets.containsKey(name)) {
            call.fail("the store is full");
            return;
        }
        long offset = offsets.computeIfAbsent(name, added -> (long) offsets.size() * BLOCK_SIZE);
        if (client.attachment() instanceof Region previous) {
            previous.close();
        }
        Region region = client.share(memory, offset, BLOCK_SIZE, Access.READ_WRITE);
        client.attach(region);
        call.reply(ByteBuffer.allocate(Long.BYTES).putLong(0, region.key()));
    }

    @Override
    public void onMessage(Connection client, Message message) {
        client.abort("this server takes only calls");
    }

    public static void main(String[] args) {
        try (Node server = Weft.open();
                Node client = Weft.open()) {
            Listener listener = server.listen(args.length > 0 ? args[0] : "tcp://127.0.0.1:0", new BlockStore(server));
            Connection store =
                    client.connect(listener.peer(), (from, message) -> {}).join();

            long key;
            try (Payload reply = store.call("greeting".getBytes(StandardCharsets.UTF_8), TIMEOUT)
                    .join()) {
                key = reply.getLong(0);
            }
            // The block starts with a version, and the text follows.
            ByteBuffer text = StandardCharsets.UTF_8.encode("Hello, remote memory");
            store.put(key, Long.BYTES, text).join();
            long version = store.fetchAdd(key, 0, 1).join() + 1;

            ByteBuffer copy = ByteBuffer.allocateDirect(text.remaining());
            store.get(key, Long.BYTES, copy).join();
            System.out.println("version " + version + ": " + StandardCharsets.UTF_8.decode(copy));
        }
    }
}
