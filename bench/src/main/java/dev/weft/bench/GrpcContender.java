package dev.weft.bench;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * grpc-java with one event loop at each end, on which the handlers run too, and messages that need no serialising. Small
 * ones are unary echoes, and large ones a stream from the client. It takes the option of {@link Channels}.
 */
public final class GrpcContender implements Contender {
    private static final String SERVICE = "bench";
    private static final int FLOW_CONTROL_WINDOW = 8 << 20;
    private static final byte[] ZEROS = new byte[1 << 20];

    private final MethodDescriptor<Integer, Integer> echo = method("echo", MethodType.UNARY);
    private final MethodDescriptor<Integer, Integer> upload = method("upload", MethodType.CLIENT_STREAMING);

    @Override
    public Server serve(Work work) throws IOException {
        Channels channels = new Channels(work);
        io.grpc.Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .channelType(channels.serverType)
                .bossEventLoopGroup(channels.loop)
                .workerEventLoopGroup(channels.loop)
                .directExecutor()
                .flowControlWindow(FLOW_CONTROL_WINDOW)
                .addService(ServerServiceDefinition.builder(SERVICE)
                        .addMethod(echo, ServerCalls.asyncUnaryCall(GrpcContender::answer))
                        .addMethod(upload, ServerCalls.asyncClientStreamingCall(GrpcContender::sink))
                        .build())
                .build()
                .start();
        return Server.of(Integer.toString(server.getPort()), () -> {
            try (channels) {
                server.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
            }
        });
    }

    @Override
    public Map<Metric, Double> run(String port, Work work, Duration leadIn, Duration length) throws Exception {
        try (Channels channels = new Channels(work)) {
            ManagedChannel channel = NettyChannelBuilder.forAddress(
                            new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port)))
                    .channelType(channels.clientType)
                    .eventLoopGroup(channels.loop)
                    .directExecutor()
                    .flowControlWindow(FLOW_CONTROL_WINDOW)
                    .disableRetry()
                    .usePlaintext()
                    .build();
            try {
                // Until it is connected, the channel runs callbacks on other threads.
                ClientCalls.blockingUnaryCall(channel, echo, CallOptions.DEFAULT, 1);
                if (work.size() >= Reader.FROM_SIZE) {
                    stream(channel, channels, work, leadIn);
                    return stream(channel, channels, work, length);
                }
                return Window.measure(
                        window -> call(channel, work.size(), window),
                        channels.loop,
                        WeftCallContender.UNDER_WAY,
                        work,
                        leadIn,
                        length);
            } finally {
                channel.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
            }
        }
    }

    private void call(ManagedChannel channel, int size, Window window) {
        ClientCall<Integer, Integer> call = channel.newCall(echo, CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        window.accept(null, status.isOk() ? null : status.asException());
                    }
                },
                new Metadata());
        call.request(1);
        call.sendMessage(size);
        call.halfClose();
    }

    private Map<Metric, Double> stream(ManagedChannel channel, Channels channels, Work work, Duration length)
            throws Exception {
        ClientCall<Integer, Integer> call =
                channel.newCall(upload, CallOptions.DEFAULT.withOnReadyThreshold((work.underWay() - 1) * work.size()));
        CompletableFuture<Map<Metric, Double>> figures = new CompletableFuture<>();
        ClientCall.Listener<Integer> sender = new ClientCall.Listener<>() {
            private final long start = System.nanoTime();
            private long sent;
            private boolean hasEnded;

            @Override
            public void onReady() {
                while (!hasEnded && call.isReady()) {
                    call.sendMessage(work.size());
                    sent++;
                    hasEnded = System.nanoTime() - start >= length.toNanos();
                    if (hasEnded) {
                        call.halfClose();
                    }
                }
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                if (status.isOk()) {
                    figures.complete(Figures.stream(sent, work.size(), System.nanoTime() - start));
                } else {
                    figures.completeExceptionally(status.asException());
                }
            }
        };
        channels.loop.execute(() -> {
            call.start(sender, new Metadata());
            call.request(1);
        });
        return figures.get(length.toSeconds() + 60, TimeUnit.SECONDS);
    }

    private static void answer(Integer size, StreamObserver<Integer> reply) {
        reply.onNext(size);
        reply.onCompleted();
    }

    private static StreamObserver<Integer> sink(StreamObserver<Integer> reply) {
        return new StreamObserver<>() {
            @Override
            public void onNext(Integer size) {}

            @Override
            public void onError(Throwable failure) {}

            @Override
            public void onCompleted() {
                answer(0, reply);
            }
        };
    }

    private static MethodDescriptor<Integer, Integer> method(String name, MethodType type) {
        Sizes sizes = new Sizes();
        return MethodDescriptor.newBuilder(sizes, sizes)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, name))
                .setType(type)
                .build();
    }

    /** A message is its size: that many zeros are sent, and all of them are read. */
    private static final class Sizes implements MethodDescriptor.Marshaller<Integer> {
        private final Reader reader = new Reader();

        @Override
        public InputStream stream(Integer size) {
            return new Zeros(size);
        }

        @Override
        public Integer parse(InputStream message) {
            try {
                return reader.read(message);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** The two interfaces spare gRPC a copy, as those of Protocol Buffers do. */
    private static final class Zeros extends ByteArrayInputStream implements KnownLength, Drainable {
        Zeros(int size) {
            super(ZEROS, 0, size);
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            int size = available();
            target.write(ZEROS, 0, (int) skip(size));
            return size;
        }
    }
}
