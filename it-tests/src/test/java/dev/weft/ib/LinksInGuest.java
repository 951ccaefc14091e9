package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.NodeBuilder;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.spi.Binding;
import dev.weft.verbs.Device;
import dev.weft.verbs.Verbs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LinksInGuest extends LinkChecks {
    @Override
    ObservedIb attach(NodeBuilder builder, int adapter) {
        return SoftRoce.attach(builder, adapter);
    }

    @Override
    Device openDevice() throws IOException {
        return open(Verbs.SYSTEM_LIBRARY, "rxe0");
    }

    @Test
    void unequalMtusMeetAtTheSmaller() throws IOException {
        SoftRoce.shell("ip link set veth0 mtu 9000");
        try {
            Side large = side(0);
            Side small = side(1);
            assertEquals(List.of(4096, 1024), List.of(large.device.mtu(), small.device.mtu()));
            for (End end :
                    List.of(rig.connect(large, small, small.listen()), rig.connect(small, large, large.listen()))) {
                for (End from : List.of(end, end.other)) {
                    ByteBuffer bytes = random(20_000);
                    byte[] expected = new byte[20_000];
                    bytes.get(0, expected);
                    rig.until(() -> from.offer(bytes));
                    rig.until(() -> from.other.received.size() == 20_000);
                    assertArrayEquals(expected, from.other.received.toByteArray());
                }
            }
        } finally {
            SoftRoce.shell("ip link set veth0 mtu 1500");
        }
    }

    @Test
    void sendersToAWorkerThatPausesNeverFindItNotReady() throws IOException {
        int before = SoftRoce.counter(1, "send_rnr_err");
        Side listener = rig.side(builder -> attach(builder.set("ib.receive-depth", "8"), 1));
        Side dialler = side(0);
        Binding binding = listener.listen();
        Map<End, ByteBuffer> streams = new HashMap<>();
        for (int i = 0; i < 4; i++) {
            streams.put(rig.connect(dialler, listener, binding), random(120_000));
        }

        rig.until(() -> {
            listener.isStopped = !listener.isStopped;
            streams.forEach(End::offer);
            return streams.keySet().stream().allMatch(end -> end.other.received.size() == 120_000);
        });

        assertEquals(before, SoftRoce.counter(1, "send_rnr_err"));
    }

    @Test
    void linkLocalGidsCarryALink() throws IOException {
        Side listener = side(1);
        End end = rig.connect(
                rig.side(builder -> attach(builder.set("ib.gid-index", "0"), 0)), listener, listener.listen());
        assertEquals("fe80:0:0:0:0:ff:fe00:2", end.link.remoteAddress());
        assertCarries(end);
    }

    @Test
    void aPortThatGoesDownFailsItsLinksAndListensAgainWhenItIsBack() throws IOException {
        Side listener = side(1);
        Side dialler = side(0);
        Binding binding = listener.listen();
        End end = rig.connect(dialler, listener, binding);

        SoftRoce.shell("ip link set veth1 down");
        try {
            rig.until(() -> end.other.failure != null
                    && listener.adapter().wireup().links().isEmpty());
            assertEquals("rxe1:1: the port went down", end.other.failure.getMessage());
        } finally {
            SoftRoce.shell("""
                    ip link set veth1 up
                    cd /sys/class/infiniband
                    for i in 0 1; do
                        until grep -q ACTIVE rxe$i/ports/1/state && grep -q :ffff: rxe$i/ports/1/gids/1 \\
                            && grep -q fe80 rxe$i/ports/1/gids/0; do sleep 0.1; done
                    done""");
        }
        // The dialler's own port went down with its peer; let it hear of that first.
        rig.until(() -> end.failure != null);
        assertCarries(rig.connect(dialler, listener, binding));
    }
}
