package dev.weft.core.datagram;

import dev.weft.core.memory.MemoryBudget;
import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import dev.weft.spi.PortContext;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Packets between ports on one thread, under a virtual clock and seeded faults. */
final class SimulatedNetwork implements PortContext {
    static final InterfaceDescription DEVICE =
            InterfaceDescription.builder("sim0", Medium.NETWORK).build();

    final SplittableRandom random;
    final Map<Integer, Endpoint> endpoints = new HashMap<>();
    final MemoryBudget memory = ampleMemory();
    double loss;
    double duplication;
    double corruption;
    double fullQueue;
    long latencyNanos = 10_000;
    long jitterNanos;
    boolean isChecksummed;
    boolean wrapsSoon;
    Predicate<byte[]> drops = packet -> false;
    long packets;
    int openLinks;

    private final List<ReliablePort> ports = new ArrayList<>();
    private final PriorityQueue<Flight> flights =
            new PriorityQueue<>(Comparator.comparingLong(Flight::arrival).thenComparingLong(Flight::order));
    private final long clockOrigin;
    private long elapsed;
    private long order;
    int nextEndpoint;

    private record Flight(long arrival, long order, int target, ByteBuffer packet) {}

    SimulatedNetwork(long seed) {
        random = new SplittableRandom(seed);
        clockOrigin = random.nextBoolean() ? random.nextLong() : Long.MAX_VALUE - random.nextInt(1_000_000);
    }

    static MemoryBudget ampleMemory() {
        return new MemoryBudget(Optional.of(1L << 30), 1, () -> 0);
    }

    ReliablePort newPort(int maxSize) {
        DatagramPort plugin = new DatagramPort() {
            @Override
            public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler) {
                return new Endpoint(maxSize, handler);
            }

            @Override
            public void close() {}
        };
        ReliablePort port = new ReliablePort(
                plugin, new Scheduler(this, this::nanoTime), Address::toString, memory, this::nextIdOrSequence);
        ports.add(port);
        return port;
    }

    private long nextIdOrSequence() {
        long value = random.nextLong();
        int nearWrap = (random.nextBoolean() ? Integer.MAX_VALUE : -1) - random.nextInt(20);
        return wrapsSoon ? value << 32 | Integer.toUnsignedLong(nearWrap) : value;
    }

    long elapsed() {
        return elapsed;
    }

    void runFor(long nanos) {
        runUntil(() -> false, nanos);
    }

    /** Polls only when a sleeping worker would wake, so a forgotten deadline shows as a hang. */
    boolean runUntil(BooleanSupplier done, long nanos) {
        long end = elapsed + nanos;
        for (int passesAtOneTime = 0; passesAtOneTime < 100_000; passesAtOneTime++) {
            while (!flights.isEmpty() && flights.peek().arrival() <= elapsed) {
                Flight flight = flights.remove();
                Endpoint target = endpoints.get(flight.target());
                if (target != null) {
                    target.handler.onDatagram(flight.packet());
                }
            }
            long sleep = Long.MAX_VALUE;
            for (ReliablePort port : ports) {
                port.poll();
                sleep = Math.min(sleep, port.arm() ? port.nanosUntilDeadline() : 0);
                port.disarm();
            }
            if (done.getAsBoolean()) {
                return true;
            }
            if (elapsed == end) {
                return false;
            }
            sleep = Math.min(sleep, flights.isEmpty() ? sleep : flights.peek().arrival() - elapsed);
            elapsed += Math.min(sleep, end - elapsed);
            passesAtOneTime = sleep > 0 ? 0 : passesAtOneTime;
        }
        throw new AssertionError("a port never lets its worker sleep");
    }

    private void transmit(int target, byte[] packet) {
        packets++;
        if (drops.test(packet) || random.nextDouble() < loss) {
            return;
        }
        do {
            int offset = random.nextInt(4);
            ByteBuffer copy = ByteBuffer.allocate(offset + Math.max(60, packet.length));
            copy.put(offset, packet).position(offset);
            if (!isChecksummed && random.nextDouble() < corruption) {
                int at = offset + random.nextInt(packet.length);
                copy.put(at, (byte) (copy.get(at) ^ random.nextInt(1, 256)));
            }
            flights.add(new Flight(elapsed + latencyNanos + random.nextLong(jitterNanos + 1), order++, target, copy));
        } while (random.nextDouble() < duplication);
    }

    static Address addressOf(int endpoint) {
        return new Address("sim0", ByteBuffer.allocate(4).putInt(endpoint).array());
    }

    final class Endpoint implements DatagramEndpoint {
        final DatagramHandler handler;
        private final int number = nextEndpoint++;
        private final int maxSize;
        private final ByteBuffer room;
        private final List<Runnable> unflushed = new ArrayList<>();

        private Endpoint(int maxSize, DatagramHandler handler) {
            this.maxSize = maxSize;
            this.handler = handler;
            this.room = ByteBuffer.allocate(maxSize + 14);
            endpoints.put(number, this);
        }

        @Override
        public Address address() {
            return addressOf(number);
        }

        @Override
        public int maxDatagramSize() {
            return maxSize;
        }

        @Override
        public boolean isChecksummed() {
            return isChecksummed;
        }

        @Override
        public DatagramLink linkTo(Address remote) {
            int target = ByteBuffer.wrap(remote.bytes()).getInt();
            openLinks++;
            return new DatagramLink() {
                @Override
                public ByteBuffer claim() {
                    return random.nextDouble() < fullQueue ? null : room.clear().position(14);
                }

                @Override
                public void commit(int length) {
                    byte[] packet = Arrays.copyOfRange(room.array(), 14, 14 + length);
                    Endpoint other = endpoints.get(target);
                    if (other != null && length > other.maxSize) {
                        throw new AssertionError(length + " bytes do not fit the other end");
                    }
                    unflushed.add(() -> transmit(target, packet));
                }

                @Override
                public String remoteAddress() {
                    return "sim:" + target;
                }

                @Override
                public void close() {
                    openLinks--;
                }
            };
        }

        @Override
        public void flush() {
            unflushed.forEach(Runnable::run);
            unflushed.clear();
        }

        @Override
        public void close() {
            endpoints.remove(number);
        }
    }

    @Override
    public long nanoTime() {
        return clockOrigin + elapsed;
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void wake() {}

    @Override
    public void execute(Runnable task) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void executeBlocking(Runnable task) {
        throw new UnsupportedOperationException();
    }
}
