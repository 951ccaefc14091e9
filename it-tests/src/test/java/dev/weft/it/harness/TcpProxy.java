package dev.weft.it.harness;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Relays TCP from the host and port of its first two arguments to those of the next two. Each line of input makes it
 * drop its links and answer none for a second. It ends with its input.
 */
public final class TcpProxy {
    private static final Set<Socket> SOCKETS = ConcurrentHashMap.newKeySet();

    private TcpProxy() {}

    public static void main(String[] arguments) throws IOException {
        ServerSocket front = new ServerSocket(Integer.parseInt(arguments[1]), 50, InetAddress.getByName(arguments[0]));
        spawn(() -> {
            try {
                while (true) {
                    relay(front.accept(), arguments[2], Integer.parseInt(arguments[3]));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        System.out.println("listening tcp://" + arguments[0] + ":" + arguments[1]);
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        while (orders.readLine() != null) {
            dropAll();
        }
    }

    private static synchronized void dropAll() {
        SOCKETS.forEach(TcpProxy::close);
        Wait.sleep(Duration.ofSeconds(1));
    }

    private static synchronized void relay(Socket client, String host, int port) throws IOException {
        Socket server = new Socket(host, port);
        SOCKETS.add(client);
        SOCKETS.add(server);
        spawn(() -> copy(client, server));
        spawn(() -> copy(server, client));
    }

    private static void copy(Socket from, Socket to) {
        try {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException ended) {
            // Either end may leave by a reset.
        }
        close(from);
        close(to);
    }

    private static void close(Socket socket) {
        SOCKETS.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void spawn(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }
}
