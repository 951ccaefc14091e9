package dev.weft.bench;

import io.aeron.Aeron;
import io.aeron.AeronVersion;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.ImageFragmentAssembler;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Aeron IPC with exclusive publications and spinning threads. The media driver runs in the receiver's JVM. */
public final class AeronContender implements Contender {
    static final String NAME = "Aeron " + AeronVersion.VERSION;

    private static final int REQUESTS = 1;
    private static final int ANSWERS = 2;
    private static final int LARGEST_MTU = 65_504;
    private static final int FRAGMENTS_PER_POLL = 256;
    private static final int BYTES_PER_CLOCK_READ = 64 * 1024;

    static JvmPair pair(Lab lab) {
        List<String> options = List.of(
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                "-Dagrona.disable.bounds.checks=true");
        return lab.pair(AeronContender.class, options);
    }

    @Override
    public Server serve(Work work) {
        MediaDriver driver = MediaDriver.launchEmbedded(new MediaDriver.Context()
                .threadingMode(ThreadingMode.SHARED)
                .termBufferSparseFile(false)
                .ipcMtuLength(LARGEST_MTU)
                .dirDeleteOnShutdown(true));
        Aeron aeron = connect(driver.aeronDirectoryName());
        CompletableFuture<Void> receiving = CompletableFuture.runAsync(
                () -> receive(new Link(aeron, ANSWERS, REQUESTS), work.kind() == Work.Kind.ROUND_TRIPS),
                task -> new Thread(task, "receiver").start());
        return Server.of(driver.aeronDirectoryName(), () -> {
            try (driver;
                    aeron) {
                receiving.get(1, TimeUnit.MINUTES);
            }
        });
    }

    @Override
    public Map<Metric, Double> run(String directory, Work work, Duration leadIn, Duration length) {
        try (Aeron aeron = connect(directory)) {
            Link link = new Link(aeron, REQUESTS, ANSWERS);
            DirectBuffer message = new UnsafeBuffer(BufferUtil.allocateDirectAligned(work.size(), 64));
            FragmentHandler count = new ImageFragmentAssembler((buffer, offset, size, header) -> link.received++);
            Map<Metric, Double> figures = Map.of();
            for (Duration phase : List.of(leadIn, length)) {
                figures = work.kind() == Work.Kind.ROUND_TRIPS
                        ? roundTrips(link, message, count, phase.toNanos())
                        : stream(link, message, count, phase.toNanos());
            }
            link.send(message, 0, 1);
            return figures;
        }
    }

    private static Aeron connect(String directory) {
        return Aeron.connect(new Aeron.Context().aeronDirectoryName(directory).preTouchMappedMemory(true));
    }

    /** Echoes every message, or only the empty one that ends a stream. A message of one byte ends the run. */
    private static void receive(Link link, boolean echo) {
        Reader reader = new Reader();
        FragmentHandler handler = new ImageFragmentAssembler((buffer, offset, size, header) -> {
            if (size == 1) {
                link.ended = true;
            } else if (echo || size == 0) {
                link.send(buffer, offset, size);
            } else if (size >= Reader.FROM_SIZE) {
                reader.read(buffer, offset, size);
            }
        });
        while (!link.ended) {
            link.poll(handler);
        }
    }

    private static Map<Metric, Double> roundTrips(Link link, DirectBuffer message, FragmentHandler count, long nanos) {
        Histogram rttNanos = Figures.histogram();
        long start = System.nanoTime();
        long now;
        do {
            long asked = System.nanoTime();
            link.ask(message, message.capacity(), count);
            now = System.nanoTime();
            rttNanos.recordValue(now - asked);
        } while (now - start < nanos);
        return Figures.roundTrips(rttNanos);
    }

    private static Map<Metric, Double> stream(Link link, DirectBuffer message, FragmentHandler count, long nanos) {
        int batch = Math.max(1, BYTES_PER_CLOCK_READ / message.capacity());
        long start = System.nanoTime();
        long sent = 0;
        do {
            for (int i = 0; i < batch; i++) {
                link.send(message, 0, message.capacity());
            }
            sent += batch;
        } while (System.nanoTime() - start < nanos);
        link.ask(message, 0, count);
        return Figures.stream(sent, message.capacity(), System.nanoTime() - start);
    }

    /** A publication and the image of the opposite one. */
    private static final class Link {
        private final ExclusivePublication out;
        private final Image in;
        private final BufferClaim claim = new BufferClaim();
        long received;
        boolean ended;

        Link(Aeron aeron, int outStream, int inStream) {
            Subscription subscription = aeron.addSubscription(CommonContext.IPC_CHANNEL, inStream);
            out = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, outStream);
            while (!out.isConnected() || subscription.hasNoImages()) {
                LockSupport.parkNanos(1_000_000);
            }
            in = subscription.imageAtIndex(0);
        }

        void send(DirectBuffer buffer, int offset, int size) {
            boolean claimed = size <= out.maxPayloadLength();
            for (long result; (result = claimed ? out.tryClaim(size, claim) : out.offer(buffer, offset, size)) < 0; ) {
                if (result != Publication.BACK_PRESSURED && result != Publication.ADMIN_ACTION) {
                    throw new IllegalStateException(Publication.errorString(result));
                }
                Thread.onSpinWait();
            }
            if (claimed) {
                claim.putBytes(buffer, offset, size).commit();
            }
        }

        void ask(DirectBuffer buffer, int size, FragmentHandler count) {
            long before = received;
            send(buffer, 0, size);
            while (received == before) {
                poll(count);
            }
        }

        void poll(FragmentHandler handler) {
            if (in.poll(handler, FRAGMENTS_PER_POLL) == 0) {
                if (in.isClosed()) {
                    throw new IllegalStateException("the other end has gone");
                }
                Thread.onSpinWait();
            }
        }
    }
}
