package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.weft.Access;
import dev.weft.ib.LinkRig.End;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A region that one end of a link has exposed, and the other has attached. */
final class Sharing {
    enum Outcome {
        DONE,
        DECLINED
    }

    /** How an access has ended; null until it has. */
    static final class Result implements RemoteMemoryLink.Completion {
        Outcome outcome;

        @Override
        public void onDone() {
            end(Outcome.DONE);
        }

        @Override
        public void onDeclined() {
            end(Outcome.DECLINED);
        }

        private void end(Outcome how) {
            assertNull(outcome, "it had ended already");
            outcome = how;
        }
    }

    final RemoteMemoryLink.Exposure exposure;
    final byte[] descriptor;
    private final LinkRig rig;
    private final Access access;
    private final long size;
    private End user;
    private RemoteMemoryLink.Window window;

    Sharing(LinkRig rig, End owner, Access access, ByteBuffer... segments) throws IOException {
        this.rig = rig;
        this.access = access;
        MemoryRange range = range(segments);
        size = range.size();
        CompletableFuture<byte[]> ready = new CompletableFuture<>();
        exposure = owner.link.expose(range, access, ready::complete).orElseThrow();
        rig.until(() -> ready.isDone() || owner.failure != null);
        assertNull(owner.failure);
        descriptor = ready.join();
        attach(owner.other, descriptor, size);
    }

    static MemoryRange range(ByteBuffer... segments) {
        return new MemoryRange(List.of(segments), null, 0, false);
    }

    /** Makes later accesses come from another end, with the same keys. */
    void useFrom(End other) throws IOException {
        attach(other, descriptor, size);
    }

    /** Makes the user believe that the region's one window is longer. */
    void overstate(int extra) throws IOException {
        RemoteRegion.Part real = RemoteRegion.unpack(descriptor, size, access).partAt(0);
        RemoteRegion.Part longer = new RemoteRegion.Part(0, real.address(), real.key(), real.length() + extra);
        attach(user, new RemoteRegion(List.of(longer)).pack(), size + extra);
    }

    private void attach(End end, byte[] bytes, long length) throws IOException {
        user = end;
        window = end.link.attach(bytes, length, access).orElseThrow();
    }

    Result startGet(long offset, ByteBuffer into) {
        Result result = new Result();
        window.read(offset, into, result);
        return result;
    }

    Result startPut(long offset, ByteBuffer from) {
        Result result = new Result();
        window.write(offset, from, result);
        return result;
    }

    /** Returns null if the link failed instead. */
    Outcome await(Result result) {
        rig.until(() -> result.outcome != null || user.failure != null);
        return result.outcome;
    }

    ByteBuffer get(long offset, ByteBuffer into) {
        assertEquals(Outcome.DONE, await(startGet(offset, into)), () -> String.valueOf(user.failure));
        return into;
    }

    void put(long offset, ByteBuffer from) {
        assertEquals(Outcome.DONE, await(startPut(offset, from)), () -> String.valueOf(user.failure));
    }

    void revoke() {
        rig.until(exposure.revoke()::isDone);
    }
}
