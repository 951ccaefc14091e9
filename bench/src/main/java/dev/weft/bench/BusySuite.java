package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.CPU_TIME;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Metric.RTT_P99;
import static dev.weft.bench.Target.atLeast;
import static dev.weft.bench.Target.atMost;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Default settings on a machine that has other work, and under a light load, against Netty on epoll. */
final class BusySuite implements Suite {
    private static final Work REQUESTS = Work.roundTrips(64).with(Exchanges.FROM_APPLICATION, "true");
    private static final Work STREAM = Work.stream(1 << 20);

    /** One way to do both kinds of work. */
    private record Way(String id, String words, String name, JvmPair jvms, Work requests, Work stream) {
        Trial requestsBeside(int threads) {
            return beside(threads, jvms.trial(name, requests));
        }

        Trial streamBeside(int threads) {
            return beside(threads, jvms.trial(name, stream));
        }

        Trial lightLoad() {
            return jvms.trial(name, requests.with(Exchanges.PACE, "1000"), requests)
                    .rehearsed()
                    .longer(2);
        }
    }

    @Override
    public String name() {
        return "busy";
    }

    @Override
    public List<Row> rows(Lab lab) {
        Way epoll = new Way("", "", NettyContender.name(), NettyContender.pair(lab), REQUESTS, STREAM);
        Way tcp = weft(lab, "tcp");
        Way adapter = new Way(
                "netty",
                "the Netty adapter on tcp",
                "Netty on Weft",
                NettyContender.pair(lab),
                REQUESTS.with(Channels.TRANSPORT, "tcp"),
                STREAM.with(Channels.TRANSPORT, "tcp").with(NettyContender.COMPOSITE, "true"));
        List<Way> ways = List.of(tcp, weft(lab, "shm"), adapter);

        List<Row> rows = new ArrayList<>();
        rows.add(Row.of(
                "idle-tcp",
                "64 B requests from an application thread on an idle machine, tcp",
                RATE,
                Target.NONE,
                tcp.requestsBeside(0),
                epoll.requestsBeside(0)));
        for (int threads : List.of(2, 8)) {
            Trial peer = epoll.requestsBeside(threads);
            for (Way way : ways) {
                String id = threads + "-" + way.id();
                String title = "64 B requests beside " + threads + " busy threads, " + way.words();
                Trial weft = way.requestsBeside(threads);
                rows.add(Row.of(id, title, RATE, atLeast(1), weft, peer).on(way.id()));
                rows.add(Row.of(id + "-p99", title + ", p99", RTT_P99, atMost(1.2), weft, peer)
                        .on(way.id()));
            }
        }
        Trial light = epoll.lightLoad();
        for (Way way : ways) {
            String title = "Processor time for each of 1,000 requests a second, " + way.words();
            rows.add(Row.of("light-" + way.id(), title, CPU_TIME, atMost(1.2), way.lightLoad(), light)
                    .on(way.id())
                    .with(Row.Trait.SLOW));
        }
        for (int threads : List.of(2, 8)) {
            Trial[] peers = NettyContender.largeStreams(epoll.jvms(), epoll.name(), STREAM)
                    .map(trial -> beside(threads, trial))
                    .toArray(Trial[]::new);
            for (Way way : ways) {
                String id = threads + "-" + way.id() + "-stream";
                String title = "1 MiB messages beside " + threads + " busy threads, " + way.words();
                rows.add(Row.of(id, title, BANDWIDTH, atLeast(1), way.streamBeside(threads), peers)
                        .on(way.id()));
            }
        }
        return rows;
    }

    private static Way weft(Lab lab, String transport) {
        return new Way(
                transport,
                transport,
                "Weft",
                lab.pair(WeftContender.class, List.of()),
                REQUESTS.with("transports", transport).by(WeftCallContender.class),
                STREAM.with("transports", transport));
    }

    private static Trial beside(int threads, Trial trial) {
        return threads == 0 ? trial : trial.under(() -> spin(threads)).rehearsed();
    }

    private static AutoCloseable spin(int count) {
        AtomicBoolean isOver = new AtomicBoolean();
        Runnable spin = () -> {
            while (!isOver.get()) {
                // No Thread.onSpinWait, on which a hypervisor may take the core away.
            }
        };
        List<Thread> threads =
                Stream.generate(() -> new Thread(spin, "busy")).limit(count).toList();
        threads.forEach(Thread::start);
        return () -> {
            isOver.set(true);
            for (Thread thread : threads) {
                thread.join();
            }
        };
    }
}
