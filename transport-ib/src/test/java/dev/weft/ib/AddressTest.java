package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.ib.IbAddress.Kind;
import dev.weft.verbs.AddressVector;
import dev.weft.verbs.AddressVector.GlobalRoute;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AddressTest {
    private static final Map<Kind, Gid> GIDS = Map.of(
            Kind.LINK_LOCAL, Gid.parse("fe80:0000:0000:0000:0002:c903:0000:0007", 0),
            Kind.SITE_LOCAL, Gid.parse("fec0:0000:0000:8005:0002:c903:0000:0007", 0),
            Kind.GLOBAL, Gid.parse("2001:0db8:0000:0001:0002:c903:0000:0007", 0),
            Kind.ROCE, Gid.parse("0000:0000:0000:0000:0000:ffff:c0a8:0007", 2));

    private static IbAddress address(Kind kind, boolean requiresGlobalRoute) {
        boolean roce = kind == Kind.ROCE;
        return new IbAddress(
                roce ? 0 : 0xa120,
                roce ? 0 : 2,
                List.of(GIDS.get(kind)),
                List.of(0x8042),
                List.of(2048),
                requiresGlobalRoute,
                null);
    }

    private static LocalPort local(IbAddress address, int pathBits, boolean routed) {
        return new LocalPort("hca0:2", address, List.of(6), List.of(0), List.of(0), pathBits, routed);
    }

    @ParameterizedTest
    @CsvSource({"LINK_LOCAL, 16", "SITE_LOCAL, 18", "GLOBAL, 24", "ROCE, 12"})
    void eachKindPacksOnlyItsFields(Kind kind, int size) {
        IbAddress plain = address(kind, false);
        IbAddress listening = address(kind, true).listeningAt(new IbAddress.Listener(-5, List.of(0xabcdef)));
        assertEquals(kind, plain.kind());
        assertEquals(size, plain.pack().length);
        assertEquals(plain, IbAddress.unpack(plain.pack()));
        assertEquals(listening, IbAddress.unpack(listening.pack()));
    }

    @Test
    void aRoceAddressKeepsEveryFormOfGidWithItsMtuAndHasNoLid() {
        List<Gid> gids = List.of(
                GIDS.get(Kind.ROCE), Gid.parse(SavedHostFolder.IPV6, 2), Gid.parse(SavedHostFolder.LINK_LOCAL, 1));
        IbAddress address = new IbAddress(0, 0, gids, List.of(0xffff), List.of(256, 4096, 1024), false, null);
        assertEquals(address, IbAddress.unpack(address.pack()));
        assertThrows(
                IllegalArgumentException.class,
                () -> new IbAddress(1, 0, gids, List.of(1), address.mtus(), false, null));
    }

    @Property(seed = "1")
    void anyAddressSurvivesARoundTrip(
            @ForAll Kind kind,
            @ForAll @IntRange(min = 1, max = IbAddress.LAST_UNICAST_LID) int lid,
            @ForAll @IntRange(max = 7) int lmc,
            @ForAll long guid,
            @ForAll @Size(min = 1, max = IbAddress.MOST_ENTRIES) List<@IntRange(max = 0xffff) Integer> partitions,
            @ForAll @IntRange(max = 4) int mtuStep,
            @ForAll boolean requiresGlobalRoute) {
        Gid gid = new Gid(GIDS.get(kind).prefix(), guid, GIDS.get(kind).roceVersion());
        IbAddress address = new IbAddress(
                kind == Kind.ROCE ? 0 : lid,
                lmc,
                List.of(gid),
                partitions,
                List.of(256 << mtuStep),
                requiresGlobalRoute,
                null);
        assertEquals(address, IbAddress.unpack(address.pack()));
    }

    @ParameterizedTest
    @EnumSource
    void aCutAddressIsRefused(Kind kind) {
        byte[] whole = address(kind, false).pack();
        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThrows(IllegalArgumentException.class, () -> IbAddress.unpack(cut));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "LINK_LOCAL, LINK_LOCAL, local,      local",
        "LINK_LOCAL, SITE_LOCAL, subnet,     global",
        "LINK_LOCAL, GLOBAL,     subnet,     global",
        "LINK_LOCAL, ROCE,       link-layer, link-layer",
        "SITE_LOCAL, LINK_LOCAL, subnet,     global",
        "SITE_LOCAL, SITE_LOCAL, local,      local",
        "SITE_LOCAL, GLOBAL,     subnet,     global",
        "SITE_LOCAL, ROCE,       link-layer, link-layer",
        "GLOBAL,     LINK_LOCAL, subnet,     global",
        "GLOBAL,     SITE_LOCAL, subnet,     global",
        "GLOBAL,     GLOBAL,     local,      local",
        "GLOBAL,     ROCE,       link-layer, link-layer",
        "ROCE,       LINK_LOCAL, link-layer, link-layer",
        "ROCE,       SITE_LOCAL, link-layer, link-layer",
        "ROCE,       GLOBAL,     link-layer, link-layer",
        "ROCE,       ROCE,       roce,       roce"
    })
    void everyKindAgainstEveryKind(Kind from, Kind to, String unrouted, String routed) throws NoRoute {
        assertOutcome(unrouted, local(address(from, false), 3, false), address(to, false));
        assertOutcome(routed, local(address(from, false), 3, true), address(to, false));
        String demanded = unrouted.equals("local") ? "global" : unrouted;
        assertOutcome(demanded, local(address(from, true), 3, false), address(to, false));
        assertOutcome(demanded, local(address(from, false), 3, false), address(to, true));
    }

    private static void assertOutcome(String expected, LocalPort local, IbAddress peer) throws NoRoute {
        IbAddress received = IbAddress.unpack(peer.pack());
        Gid gid = peer.gids().get(0);
        GlobalRoute header = new GlobalRoute(gid.prefix(), gid.id(), 6, 255, 104);
        AddressVector vector = switch (expected) {
            case "local" -> new AddressVector(2, 0xa123, 5, 3, null);
            case "global" -> new AddressVector(2, 0xa123, 5, 3, header);
            case "roce" -> new AddressVector(2, 0xc000, 5, 0, header);
            default -> null;
        };
        if (vector == null) {
            assertEquals(
                    expected,
                    assertThrows(NoRoute.class, () -> Route.between(local, received))
                            .verdict()
                            .code());
        } else {
            assertEquals(vector, Route.between(local, received).vector(5, 104));
        }
    }

    @Test
    void pathBitsMustFitTheLmc() throws NoRoute {
        IbAddress address = address(Kind.LINK_LOCAL, false);
        assertOutcome("path-bits", local(address, 4, false), address);
    }

    private static ByteBuffer written(WireupMessage message) {
        ByteBuffer bytes = ByteBuffer.allocate(WireupMessage.LARGEST);
        message.writeTo(bytes);
        return bytes.flip();
    }

    private static WireupMessage request(Kind kind) {
        return new WireupMessage.Request(
                -3, 9, new WireupMessage.Terms(0xffffff, 5, 4096, 8), 3, GIDS.get(kind), address(kind, false));
    }

    @ParameterizedTest
    @EnumSource
    void aRequestSurvivesTheWireOnlyWhole(Kind kind) {
        ByteBuffer bytes = written(request(kind));
        assertEquals(request(kind), WireupMessage.read(bytes.duplicate()));
        for (int length = 0; length < bytes.limit(); length++) {
            assertNull(WireupMessage.read(bytes.slice(0, length)));
        }
    }

    @Test
    void aLongReasonIsCutToOneDatagram() {
        assertEquals(
                new WireupMessage.Reset(1, "x".repeat(206)),
                WireupMessage.read(written(new WireupMessage.Reset(1, "x".repeat(1000)))));
    }

    @Property(seed = "1", tries = 3000)
    void aDamagedRequestIsDroppedOrWellFormed(
            @ForAll Kind kind, @ForAll @IntRange(max = 70) int at, @ForAll byte damage) {
        ByteBuffer bytes = written(request(kind));
        WireupMessage message = WireupMessage.read(bytes.put(at % bytes.limit(), damage));
        if (message instanceof WireupMessage.Request) {
            assertEquals(message, WireupMessage.read(written(message)));
        }
    }
}
