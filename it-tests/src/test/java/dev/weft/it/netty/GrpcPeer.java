package dev.weft.it.netty;

import dev.weft.ConnectionPath;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** A grpc-java echo server, or with a host as its argument a client. Each ends when a line or the end of input comes. */
public final class GrpcPeer {
    static final int PORT = 7000;
    private static final int IN_FLIGHT = 8;
    static final MethodDescriptor<byte[], byte[]> ONCE = method("Once", MethodType.UNARY);
    private static final MethodDescriptor<byte[], byte[]> EACH = method("Each", MethodType.BIDI_STREAMING);

    private GrpcPeer() {}

    public static void main(String[] arguments) throws Exception {
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, WeftIoHandler.newFactory());
        try {
            if (arguments.length == 0) {
                serve(loops);
            } else {
                call(loops, arguments[0]);
            }
        } finally {
            loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    private static void serve(EventLoopGroup loops) throws IOException {
        EventLoopGroup boss = new MultiThreadIoEventLoopGroup(1, WeftIoHandler.newFactory());
        ServerServiceDefinition echo = ServerServiceDefinition.builder("Echo")
                .addMethod(ONCE, ServerCalls.asyncUnaryCall((request, replies) -> {
                    System.out.println("called");
                    replies.onNext(request);
                    replies.onCompleted();
                }))
                .addMethod(EACH, ServerCalls.asyncBidiStreamingCall((StreamObserver<byte[]> replies) -> replies))
                .build();
        io.grpc.Server server = NettyServerBuilder.forAddress(new InetSocketAddress("0.0.0.0", PORT))
                .channelType(WeftServerSocketChannel.class)
                .bossEventLoopGroup(boss)
                .workerEventLoopGroup(loops)
                .addService(echo)
                .build()
                .start();
        System.out.println("listening " + server.getPort());
        System.in.read();
        server.shutdownNow();
        boss.shutdownGracefully();
    }

    private static void call(EventLoopGroup loops, String host) throws Exception {
        List<WeftSocketChannel> made = new CopyOnWriteArrayList<>();
        ManagedChannel channel = NettyChannelBuilder.forAddress(new InetSocketAddress(host, PORT))
                .channelFactory(() -> {
                    made.add(new WeftSocketChannel());
                    return made.get(made.size() - 1);
                })
                .eventLoopGroup(loops)
                .usePlaintext()
                .build();
        for (int i = 0; i < 20; i++) {
            check(i, ClientCalls.blockingUnaryCall(channel, ONCE, CallOptions.DEFAULT, payload(i)));
        }
        BlockingClientCall<byte[], byte[]> stream =
                ClientCalls.blockingBidiStreamingCall(channel, EACH, CallOptions.DEFAULT);
        String shown = "";
        int sent = 0;
        int received = 0;
        while (System.in.available() == 0) {
            // Small enough together for HTTP/2's windows, so that neither end waits for the other to read.
            while (sent < received + IN_FLIGHT) {
                stream.write(payload(sent++));
            }
            check(received++, stream.read());
            ConnectionPath path = made.get(0).path().orElseThrow();
            if (received > 20 && !shown.equals(path.localDevice())) {
                shown = path.localDevice();
                System.out.println("streaming over " + path.transport() + " " + shown);
            }
        }
        stream.halfClose();
        for (byte[] reply; (reply = stream.read()) != null; ) {
            check(received++, reply);
        }
        check(7, ClientCalls.blockingUnaryCall(channel, ONCE, CallOptions.DEFAULT, payload(7)));
        System.out.println("lost " + (sent - received) + " on " + made.size() + " channel");
        channel.shutdown().awaitTermination(1, TimeUnit.MINUTES);
    }

    private static byte[] payload(int number) {
        SplittableRandom random = new SplittableRandom(number);
        byte[] bytes = new byte[random.nextInt(50_000)];
        random.nextBytes(bytes);
        return bytes;
    }

    private static void check(int number, byte[] reply) {
        if (!Arrays.equals(payload(number), reply)) {
            throw new IllegalStateException("reply " + number + " differs");
        }
    }

    private static MethodDescriptor<byte[], byte[]> method(String name, MethodType type) {
        return MethodDescriptor.newBuilder(new Bytes(), new Bytes())
                .setFullMethodName("Echo/" + name)
                .setType(type)
                .build();
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
