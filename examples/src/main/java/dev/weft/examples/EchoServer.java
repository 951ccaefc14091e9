package dev.weft.examples;

import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.Weft;

/** Usage: {@code EchoServer [URI]}. Echoes until the process is stopped. */
public final class EchoServer {
    private EchoServer() {}

    public static void main(String[] args) throws InterruptedException {
        Node node = Weft.open();
        Runtime.getRuntime().addShutdownHook(new Thread(node::close));
        Listener listener = node.listen(args.length > 0 ? args[0] : "tcp://127.0.0.1:7000", new Echo());
        System.out.println("listening " + listener.peer());
        Thread.currentThread().join();
    }
}
