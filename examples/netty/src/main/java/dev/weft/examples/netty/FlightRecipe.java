package dev.weft.examples.netty;

import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.EventLoopGroup;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightProducer;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.Location;
import org.apache.arrow.memory.BufferAllocator;

/** Arrow Flight on loops from {@code WeftIoHandler.newFactory()}. */
public final class FlightRecipe {
    private FlightRecipe() {}

    /** Returns a server that is not started. */
    public static FlightServer server(
            EventLoopGroup loops, BufferAllocator allocator, Location location, FlightProducer producer) {
        FlightServer server = FlightServer.builder(allocator, location, producer)
                .transportHint("netty.channelType", WeftServerSocketChannel.class)
                .transportHint("netty.bossEventLoopGroup", loops)
                .transportHint("netty.workerEventLoopGroup", loops)
                .build();
        return server;
    }

    /** Returns a client, which owns its channel. */
    public static FlightClient client(EventLoopGroup loops, BufferAllocator allocator, String host, int port) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(host, port)
                .channelType(WeftSocketChannel.class)
                .eventLoopGroup(loops)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .usePlaintext()
                .build();
        FlightClient client = FlightGrpcUtils.createFlightClient(allocator, channel);
        return client;
    }
}
