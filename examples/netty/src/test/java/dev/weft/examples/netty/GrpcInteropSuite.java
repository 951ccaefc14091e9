package dev.weft.examples.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Weft;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.integration.AbstractInteropTest;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;

/** grpc-java's own interoperability tests, with a server on Weft. {@code scripts/soak} runs them. */
public class GrpcInteropSuite {
    private static EventLoopGroup serverLoops;
    private static EventLoopGroup clientLoop;
    private static boolean isClientPlain;

    @ParameterizedTest
    @CsvSource({"tcp, false", "shm, false", "tcp, true"})
    void passes(String transport, boolean plain) throws InterruptedException {
        isClientPlain = plain;
        serverLoops = new MultiThreadIoEventLoopGroup(2, WeftIoHandler.newFactory());
        clientLoop = new MultiThreadIoEventLoopGroup(
                1, WeftIoHandler.newFactory(() -> Weft.builder().set("transports", transport)));
        try {
            Result result = JUnitCore.runClasses(OnWeft.class);
            System.out.printf(
                    "%s, plain %s: %d run, %d left out by their assumptions%n",
                    transport, plain, result.getRunCount(), result.getAssumptionFailureCount());
            assertEquals(
                    List.of(),
                    result.getFailures().stream().map(Failure::getTrace).toList());
            assertTrue(result.getRunCount() - result.getAssumptionFailureCount() >= 30, "too few tests ran");
        } finally {
            clientLoop.shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();
            serverLoops.shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();
        }
    }

    /** The suite is for JUnit 4. It checks the statistics of each call, and so replaces gRPC's own. */
    public static final class OnWeft extends AbstractInteropTest {
        private final WeftServerSocketChannel listening = new WeftServerSocketChannel();

        @Override
        protected ServerBuilder<?> getServerBuilder() {
            NettyServerBuilder server = NettyServerBuilder.forAddress(
                            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .channelFactory(() -> listening)
                    .withOption(WeftServerSocketChannel.ACCEPT_PLAIN_CLIENTS, isClientPlain)
                    .bossEventLoopGroup(serverLoops)
                    .workerEventLoopGroup(serverLoops)
                    .flowControlWindow(TEST_FLOW_CONTROL_WINDOW)
                    .maxInboundMessageSize(MAX_MESSAGE_SIZE);
            InternalNettyServerBuilder.setStatsEnabled(server, false);
            return server.addStreamTracerFactory(createCustomCensusTracerFactory());
        }

        @Override
        protected ManagedChannelBuilder<?> createChannelBuilder() {
            NettyChannelBuilder client = NettyChannelBuilder.forAddress(listening.localAddress())
                    .channelType(isClientPlain ? NioSocketChannel.class : WeftSocketChannel.class)
                    .eventLoopGroup(clientLoop)
                    .usePlaintext()
                    .flowControlWindow(TEST_FLOW_CONTROL_WINDOW)
                    .maxInboundMessageSize(MAX_MESSAGE_SIZE);
            InternalNettyChannelBuilder.setStatsEnabled(client, false);
            return client.intercept(createCensusStatsClientInterceptor());
        }
    }
}
