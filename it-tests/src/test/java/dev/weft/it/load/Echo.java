package dev.weft.it.load;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Weft;

/** An echo server that stops reading while its answers are back-pressured. */
final class Echo implements MessageHandler {
    public static void main(String[] args) {
        Program.run(() -> {
            System.out.println("listening " + Program.listen(Weft.open(), new Echo()));
            Program.awaitCue();
        });
    }

    @Override
    public void onMessage(Connection from, Message message) {
        from.send(message);
        if (!from.isWritable()) {
            from.pause();
        }
    }

    @Override
    public void onWritable(Connection connection) {
        connection.resume();
    }
}
