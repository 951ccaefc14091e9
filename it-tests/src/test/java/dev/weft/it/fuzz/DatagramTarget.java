package dev.weft.it.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.core.datagram.ReliablePort;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.ListenRequest;
import dev.weft.spi.Medium;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The reliability layer takes any packets, also from a peer that knows the link's id, and frees all afterwards. */
final class DatagramTarget implements Fuzz.Target {
    private static final int SIZE = 256;
    private static final int HEADER = 28;
    private static final InterfaceDescription DEVICE =
            InterfaceDescription.builder("d", Medium.NETWORK).build();
    private static final Address SOMEWHERE = new Address("d", new byte[1]);

    private enum Action {
        RAW_PACKET,
        /** Kind and flags, then sequence, acknowledgement and echo relative to the right values, then the payload. */
        LINK_PACKET,
        WRITE,
        WAIT,
        CLOSE
    }

    @Override
    public void take(byte[] input) throws IOException {
        Run run = new Run();
        if (Script.setUpOf(input) % 2 == 0) {
            run.port.listen(new ListenRequest(Optional.empty(), false, List.of(DEVICE)), run::accept);
        } else {
            run.link = run.port.dial(DEVICE, SOMEWHERE, run);
            run.port.poll();
        }
        for (Script.Step<Action> step : Script.stepsOf(input, Action.values())) {
            run.perform(step);
            run.port.poll();
        }
        run.finish();
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(0, 1)
                .map(dials -> new Script(dials)
                        .then(
                                Action.LINK_PACKET,
                                0x10 << dials,
                                0,
                                0,
                                0,
                                0,
                                0,
                                0,
                                0,
                                0,
                                0,
                                0,
                                7,
                                1,
                                0,
                                0,
                                0,
                                1,
                                'd',
                                0,
                                1,
                                0)
                        .then(Action.LINK_PACKET, 0x30, 0, 0, 0, 'a')
                        .then(Action.WRITE, 20)
                        .then(Action.LINK_PACKET, 0x32, 2, 1, 0, 'c')
                        .then(Action.LINK_PACKET, 0x48, 0, 1, 0, 0b110)
                        .then(Action.WAIT, 9)
                        .then(Action.LINK_PACKET, 0x30, 1, 4, 0, 'b')
                        .then(Action.CLOSE)
                        .then(Action.LINK_PACKET, 0x50, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7)
                        .toBytes())
                .toList();
    }

    /** Plays the plugin below the layer, and the handler above it. */
    private static final class Run implements DatagramPort, DatagramEndpoint, LinkHandler, PortContext {
        private final ByteBuffer room = ByteBuffer.allocate(SIZE);
        private final ReliablePort port = new ReliablePort(
                this,
                this,
                this::nanoTime,
                Address::toString,
                new MemoryBudget(Optional.of(1L << 20), 1, this::nanoTime));
        private DatagramHandler handler;
        private StreamLink link;
        private boolean isWritable;
        private long now;
        private long id;
        private int firstSequence;
        private int lastStamp;
        private int openLinks;

        LinkHandler accept(StreamLink accepted) {
            closeLink();
            link = accepted;
            isWritable = true;
            return this;
        }

        void perform(Script.Step<Action> step) throws IOException {
            switch (step.action()) {
                case RAW_PACKET -> handler.onDatagram(ByteBuffer.wrap(step.bytes()));
                case LINK_PACKET ->
                    handler.onDatagram(packetOf(Arrays.copyOf(step.bytes(), Math.max(4, step.bytes().length))));
                case WRITE -> {
                    if (isWritable) {
                        link.write(ByteBuffer.allocate(step.amount() * 50));
                        link.flush();
                    }
                }
                case WAIT -> now += 1L << (step.amount() % 40);
                case CLOSE -> closeLink();
            }
        }

        private ByteBuffer packetOf(byte[] fields) {
            return ByteBuffer.allocate(HEADER + fields.length - 4)
                    .put((byte) 1)
                    .put(fields[0])
                    .putShort((short) (fields.length - 4))
                    .putLong(id)
                    .putInt(fields[1] * (fields[1] > 100 ? 9 : 1))
                    .putInt(firstSequence + fields[2])
                    .putInt(0)
                    .putInt(lastStamp + fields[3])
                    .put(fields, 4, fields.length - 4)
                    .flip();
        }

        void finish() {
            closeLink();
            for (int i = 0; i < 3; i++) {
                now += Duration.ofMinutes(1).toNanos();
                port.poll();
            }
            assertEquals(0, openLinks, "links left open in the plugin");
            assertTrue(port.arm(), "the worker may sleep");
            assertEquals(Long.MAX_VALUE, port.nanosUntilDeadline());
        }

        private void closeLink() {
            if (link != null) {
                link.close();
                link = null;
                isWritable = false;
            }
        }

        @Override
        public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler opened) {
            handler = opened;
            return this;
        }

        @Override
        public Address address() {
            return SOMEWHERE;
        }

        @Override
        public int maxDatagramSize() {
            return SIZE;
        }

        @Override
        public boolean isChecksummed() {
            return true;
        }

        @Override
        public DatagramLink linkTo(Address remote) {
            openLinks++;
            return new DatagramLink() {
                @Override
                public ByteBuffer claim() {
                    return room.clear();
                }

                @Override
                public void commit(int length) {
                    lastStamp = room.getInt(20);
                    if (room.get(1) >> 4 <= 2) {
                        id = room.getLong(HEADER);
                        firstSequence = room.getInt(12);
                    }
                }

                @Override
                public String remoteAddress() {
                    return "somewhere";
                }

                @Override
                public void close() {
                    openLinks--;
                }
            };
        }

        @Override
        public void close() {}

        @Override
        public void onConnected() {
            isWritable = true;
        }

        @Override
        public void onBytes(ByteBuffer bytes) {
            assertFalse(link == null, "bytes came after the close");
        }

        @Override
        public void onWritable() {}

        @Override
        public void onFailed(IOException cause) {
            closeLink();
        }

        @Override
        public long nanoTime() {
            return now;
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
}
