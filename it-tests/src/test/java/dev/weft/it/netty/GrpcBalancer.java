package dev.weft.it.netty;

import dev.weft.it.harness.Wait;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftSocketChannel;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A grpc-java client that calls every {@link GrpcPeer} behind a name in turn, and prints how each call ends. */
public final class GrpcBalancer {
    private static final int MOST_CALLS = 5_000;

    private GrpcBalancer() {}

    public static void main(String[] arguments) {
        ManagedChannel channel = NettyChannelBuilder.forTarget("dns:///" + arguments[0] + ":" + GrpcPeer.PORT)
                .defaultLoadBalancingPolicy("round_robin")
                .channelType(WeftSocketChannel.class)
                .eventLoopGroup(new MultiThreadIoEventLoopGroup(2, WeftIoHandler.newFactory()))
                .usePlaintext()
                .build();
        for (int i = 0; i < MOST_CALLS; i++) {
            // Far below peer-timeout, and far above what a loaded machine needs.
            CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(15, TimeUnit.SECONDS);
            try {
                ClientCalls.blockingUnaryCall(channel, GrpcPeer.ONCE, options, new byte[64]);
                System.out.println("answered");
            } catch (StatusRuntimeException e) {
                System.out.println("failed " + e.getStatus().getCode());
            }
            Wait.sleep(Duration.ofMillis(20));
        }
        Runtime.getRuntime().halt(0);
    }
}
