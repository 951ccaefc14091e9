package dev.weft.ib;

import static dev.weft.ib.LinkChecks.assertSays;
import static dev.weft.ib.LinkChecks.onHeap;
import static dev.weft.ib.LinkChecks.random;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.NodeBuilder;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.spi.Binding;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the adapter must allow and refuse, whatever a peer's session would check: on the double and on Soft-RoCE alike. */
abstract class WindowChecks {
    final LinkRig rig = new LinkRig();
    Side owners;
    Side users;
    private Binding binding;

    /** Makes a node use the first or the second adapter. */
    abstract ObservedIb attach(NodeBuilder builder, int adapter);

    @BeforeEach
    void openSides() throws IOException {
        users = rig.side(builder -> attach(builder, 0));
        owners = rig.side(builder -> attach(builder, 1));
        binding = owners.listen();
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    /** Returns the owner's end of a new link. */
    End connect() throws IOException {
        return rig.connect(users, owners, binding).other;
    }

    @Test
    void everyKindOfBufferCrossesSegmentsWhileTheOwnerDoesNothing() throws IOException {
        ByteBuffer memory = ByteBuffer.allocateDirect(140_000);
        Sharing sharing =
                new Sharing(rig, connect(), Access.READ_WRITE, memory.slice(0, 70_003), memory.slice(70_003, 69_997));
        owners.isStopped = true;
        Block block = users.node.allocate(140_000);

        // Less than a mark, at the very end and across the seam; past a piece; and enough to be registered.
        for (int[] range : new int[][] {{139_999, 1}, {70_000, 7}, {1, 65_539}, {5, 135_000}}) {
            int size = range[1];
            for (ByteBuffer own :
                    List.of(ByteBuffer.allocate(size), ByteBuffer.allocateDirect(size), block.slice(3, size))) {
                memory.put(range[0], new byte[size]);
                sharing.put(range[0], own.put(0, random(size), 0, size).asReadOnlyBuffer());
                assertEquals(random(size), memory.slice(range[0], size));
                assertEquals(random(size), sharing.get(range[0], own.put(0, new byte[size])));
            }
        }
    }

    @Test
    void theAdapterRefusesAnotherLinkAMissingRightAndARevokedKey() throws IOException {
        ByteBuffer memory = random(1000);
        Sharing shared = new Sharing(rig, connect(), Access.READ_WRITE, memory);
        assertEquals(random(1000), shared.get(0, ByteBuffer.allocate(1000)));
        shared.useFrom(connect().other);
        assertGetIsRefused(shared, 0);
        shared.useFrom(connect().other);
        assertPutIsRefused(shared, 0);

        assertPutIsRefused(new Sharing(rig, connect(), Access.READ, memory), 0);
        Sharing writable = new Sharing(rig, connect(), Access.WRITE, memory);
        writable.put(0, random(1000));
        assertGetIsRefused(writable, 0);

        Sharing revoked = new Sharing(rig, connect(), Access.READ_WRITE, memory);
        revoked.revoke();
        assertPutIsRefused(revoked, 0);
        assertEquals(random(1000), memory);
    }

    @Test
    void theAdapterRefusesTheRestOfABlock() throws IOException {
        Block block = owners.node.allocate(2000);
        End owner = connect();
        Sharing half = new Sharing(rig, owner, Access.READ_WRITE, block.slice(0, 1000));
        half.overstate(1000);
        half.put(900, random(100));

        assertPutIsRefused(half, 1000);

        assertEquals(ByteBuffer.allocate(1000), block.slice(1000, 1000));
        assertSays("IBV_WC_REM_ACCESS_ERR", owner.other.failure);
    }

    @Test
    void nothingLandsOnceTheOwnerHasClosedTheLink() throws IOException {
        ByteBuffer memory = random(1000);
        End owner = connect();
        Sharing sharing = new Sharing(rig, owner, Access.READ_WRITE, memory);
        sharing.put(0, random(1000));
        // It posts the write before it looks for the end of the link.
        users.isStopped = true;

        owner.link.close();
        Sharing.Result late = sharing.startPut(0, ByteBuffer.allocate(1000));
        ((IbLink) owner.other.link).servePeer();

        users.isStopped = false;
        assertNull(sharing.await(late));
        assertEquals(random(1000), memory);
    }

    private static void assertGetIsRefused(Sharing sharing, int offset) {
        ByteBuffer into = ByteBuffer.allocate(100);
        assertNull(sharing.await(sharing.startGet(offset, into)));
        assertEquals(ByteBuffer.allocate(100), into);
    }

    private static void assertPutIsRefused(Sharing sharing, int offset) {
        assertNull(sharing.await(sharing.startPut(offset, onHeap(random(100)))));
    }
}
