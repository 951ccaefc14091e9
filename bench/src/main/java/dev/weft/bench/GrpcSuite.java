package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Target.atLeast;

import java.util.List;

/** grpc-java on epoll, against itself on Weft's channels and against Weft's own calls. */
final class GrpcSuite implements Suite {
    private static final Work UNARY = Work.stream(64);
    private static final Work STREAM = Work.stream(1 << 20);

    @Override
    public String name() {
        return "grpc";
    }

    @Override
    public List<Row> rows(Lab lab) {
        JvmPair epoll = lab.pair(GrpcContender.class, NettyContender.jvmOptions());
        JvmPair weft = lab.pair(GrpcContender.class, NettyContender.jvmOptions());
        Trial unary = epoll.trial("grpc-java on epoll", UNARY);
        Trial stream = epoll.trial("grpc-java on epoll", STREAM);
        Trial calls = lab.pair(WeftCallContender.class, List.of()).trial("Weft", UNARY.with("transports", "tcp"));
        String unaryTitle = "64 B unary calls through the adapter, 64 under way, on ";
        String streamTitle = "1 MiB streamed messages through the adapter, on ";
        return List.of(
                Row.of("calls", "Weft's own 64 B calls, 64 under way, on tcp", RATE, atLeast(10), calls, unary),
                Row.of("unary-tcp", unaryTitle + "tcp", RATE, atLeast(1), on(weft, UNARY, "tcp"), unary),
                Row.of("unary-shm", unaryTitle + "shm", RATE, atLeast(1.5), on(weft, UNARY, "shm"), unary)
                        .on("shm"),
                Row.of("stream-tcp", streamTitle + "tcp", BANDWIDTH, atLeast(1), on(weft, STREAM, "tcp"), stream),
                Row.of("stream-shm", streamTitle + "shm", BANDWIDTH, atLeast(1.5), on(weft, STREAM, "shm"), stream)
                        .on("shm"));
    }

    private static Trial on(JvmPair jvms, Work work, String transport) {
        return jvms.trial("grpc-java on Weft", work.with(Channels.TRANSPORT, transport));
    }
}
