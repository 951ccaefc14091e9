package dev.weft.core.datagram;

import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** One end of a link, which writes what it is given as room allows and keeps what it hears. */
class Talker implements LinkHandler {
    final ByteArrayOutputStream heard = new ByteArrayOutputStream();
    private final ArrayDeque<ByteBuffer> unsaid = new ArrayDeque<>();
    StreamLink link;
    boolean isConnected;
    IOException failure;
    private boolean isBlocked;

    Talker accepted(StreamLink accepted) {
        link = accepted;
        onConnected();
        return this;
    }

    void say(byte[] bytes) {
        unsaid.add(ByteBuffer.wrap(bytes));
        if (isConnected && !isBlocked) {
            onWritable();
        }
    }

    boolean hasSaidAll() {
        return unsaid.isEmpty();
    }

    @Override
    public void onConnected() {
        isConnected = true;
        onWritable();
    }

    @Override
    public void onBytes(ByteBuffer bytes) {
        byte[] copy = new byte[bytes.remaining()];
        bytes.get(copy);
        heard.writeBytes(copy);
    }

    @Override
    public void onWritable() {
        try {
            isBlocked = false;
            while (!unsaid.isEmpty() && !isBlocked) {
                link.write(unsaid.peek());
                isBlocked = unsaid.peek().hasRemaining();
                if (!isBlocked) {
                    unsaid.remove();
                }
            }
            link.flush();
        } catch (IOException e) {
            onFailed(e);
        }
    }

    @Override
    public void onFailed(IOException cause) {
        failure = cause;
        link.close();
    }
}
