package dev.weft.testkit;

import dev.weft.spi.LinkHandler;
import dev.weft.spi.PortContext;
import dev.weft.spi.StreamLink;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One end of a reliable link in memory. What both ends touch is guarded by the lock of their {@link Faults}. */
final class MemoryLink implements StreamLink, Faults.Breakable {
    private static final int CAPACITY = 256 << 10;

    private final PortContext context;
    private final Faults faults;
    private final String localAddress;
    private final String remoteAddress;
    private final Consumer<MemoryLink> onClosed;
    private @Nullable LinkHandler handler;
    private @Nullable MemoryLink peer;
    private int underWay;
    private boolean owesWritable;
    private boolean isCut;
    private boolean isStuck;
    private boolean isClosed;

    MemoryLink(
            PortContext context,
            Faults faults,
            String localAddress,
            String remoteAddress,
            Consumer<MemoryLink> onClosed) {
        this.context = context;
        this.faults = faults;
        this.localAddress = localAddress;
        this.remoteAddress = remoteAddress;
        this.onClosed = onClosed;
        synchronized (faults) {
            faults.add(this);
        }
    }

    void start(LinkHandler handler) {
        this.handler = isClosed ? null : handler;
    }

    /** Joins this end to the one that dialled, unless that has been closed or cut meanwhile. */
    boolean answer(MemoryLink dialler) {
        synchronized (faults) {
            if (dialler.isClosed || dialler.isCut) {
                return false;
            }
            peer = dialler;
            dialler.peer = this;
            dialler.tell(LinkHandler::onConnected);
            return true;
        }
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        synchronized (faults) {
            if (peer == null || isClosed) {
                throw new ClosedChannelException();
            }
            byte[] taken = new byte[Math.min(bytes.remaining(), CAPACITY - underWay)];
            bytes.get(taken);
            underWay += taken.length;
            owesWritable |= bytes.hasRemaining();
            isStuck |= faults.isTooLarge(taken.length);
            if (!isCut && !isStuck) {
                send(peer, taken);
            }
        }
    }

    private void send(MemoryLink receiver, byte[] taken) {
        byte[] passed = faults.carry(taken);
        for (int at = 0; at < passed.length; ) {
            int size = faults.nextPiece(passed.length - at);
            ByteBuffer piece = ByteBuffer.wrap(passed, at, size);
            receiver.tell(told -> {
                told.onBytes(piece);
                onTaken(size);
            });
            at += size;
        }
        if (passed.length < taken.length) {
            faults.cutAsPlanned(this);
        }
    }

    private void onTaken(int count) {
        synchronized (faults) {
            underWay -= count;
            if (owesWritable && underWay <= CAPACITY / 2) {
                owesWritable = false;
                tell(LinkHandler::onWritable);
            }
        }
    }

    @Override
    public void cut(Faults.Cut how) {
        if (!isCut) {
            isCut = true;
            if (how == Faults.Cut.LOUD) {
                fail(new IOException("the link was cut"));
            } else if (how == Faults.Cut.RESET) {
                fail(new EOFException("the link was reset"));
            }
            if (peer != null) {
                peer.cut(how);
            }
        }
    }

    void fail(IOException cause) {
        tell(told -> {
            handler = null;
            told.onFailed(cause);
        });
    }

    private void tell(Consumer<LinkHandler> event) {
        context.execute(() -> {
            if (handler != null) {
                event.accept(handler);
            }
        });
    }

    @Override
    public void close() {
        handler = null;
        onClosed.accept(this);
        synchronized (faults) {
            if (!isClosed && !isCut && !isStuck && peer != null) {
                peer.fail(new EOFException("the peer closed the link"));
            }
            isClosed = true;
            faults.remove(this);
        }
    }

    @Override
    public String localDevice() {
        return MemoryTransport.DEVICE;
    }

    @Override
    public String localAddress() {
        return localAddress;
    }

    @Override
    public String remoteAddress() {
        return remoteAddress;
    }
}
