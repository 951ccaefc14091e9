package dev.weft.netty;

import dev.weft.NodeBuilder;
import dev.weft.Weft;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Event loops that last for a test class. Children always run on another loop than their server. */
final class Loops implements AfterAllCallback {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(NetUtil.LOCALHOST, 0);

    private static final List<String> TRANSPORTS =
            System.getProperty("os.name").equals("Linux") ? List.of("tcp", "shm") : List.of("tcp");

    private final Map<String, EventLoopGroup> groups = new HashMap<>();

    /** Returns the group of that name, made on first use. The settings are keys and values in turn. */
    synchronized EventLoopGroup group(String name, int size, String... settings) {
        return groups.computeIfAbsent(
                name,
                key -> new MultiThreadIoEventLoopGroup(size, WeftIoHandler.newFactory(() -> {
                    NodeBuilder builder = Weft.builder();
                    for (int i = 0; i < settings.length; i += 2) {
                        builder.set(settings[i], settings[i + 1]);
                    }
                    return builder;
                })));
    }

    ServerBootstrap server() {
        return new ServerBootstrap()
                .group(group("boss", 1), group("children", 2))
                .channel(WeftServerSocketChannel.class);
    }

    Bootstrap client(String transport) {
        return new Bootstrap()
                .group(group(transport, 1, "transports", transport))
                .channel(WeftSocketChannel.class);
    }

    Bootstrap plainClient() {
        return new Bootstrap().group(group("plain", 1)).channel(NioSocketChannel.class);
    }

    SocketAddress idleServer() {
        return server().childHandler(new Idle())
                .bind(ANY_PORT)
                .syncUninterruptibly()
                .channel()
                .localAddress();
    }

    List<BootstrapFactory<Bootstrap>> clients() {
        return List.of(() -> client("tcp"));
    }

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
        List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs = new ArrayList<>(weftPairs());
        if (Boolean.getBoolean("soak")) {
            pairs.add(pair(true, this::plainClient));
        }
        return pairs;
    }

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> weftPairs() {
        return TRANSPORTS.stream()
                .map(transport -> pair(false, () -> client(transport)))
                .toList();
    }

    private BootstrapComboFactory<ServerBootstrap, Bootstrap> pair(boolean plain, BootstrapFactory<Bootstrap> client) {
        return new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
                return server().option(WeftServerSocketChannel.ACCEPT_PLAIN_CLIENTS, plain);
            }

            @Override
            public Bootstrap newClientInstance() {
                return client.newInstance();
            }
        };
    }

    @Override
    public synchronized void afterAll(ExtensionContext context) {
        if (context.getRequiredTestClass().isMemberClass()) {
            return;
        }
        List<Future<?>> ends = new ArrayList<>();
        groups.values().forEach(group -> ends.add(group.shutdownGracefully(0, 30, TimeUnit.SECONDS)));
        ends.forEach(Future::syncUninterruptibly);
        groups.clear();
    }

    /** A handler that any number of channels can have. */
    static final class Idle extends ChannelInboundHandlerAdapter {
        @Override
        public boolean isSharable() {
            return true;
        }
    }
}
