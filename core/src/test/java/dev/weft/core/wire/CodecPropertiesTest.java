package dev.weft.core.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.ErrorCode;
import dev.weft.NodeAddress;
import dev.weft.WeftException;
import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.Medium;
import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

@PropertyDefaults(tries = 150)
class CodecPropertiesTest {
    private interface Decoder {
        Object decode(byte[] body) throws ProtocolException;
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.strings().withCharRange(' ', '~').withChars('é', '網').ofMaxLength(30);
    }

    @Provide
    Arbitrary<UUID> ids() {
        return Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new);
    }

    @Provide
    Arbitrary<Terms> terms() {
        return Combinators.combine(
                        ids(),
                        Arbitraries.integers().greaterOrEqual(100),
                        Arbitraries.integers().greaterOrEqual(0),
                        Arbitraries.longs())
                .as(Terms::new);
    }

    @Provide
    Arbitrary<NodeAddress> addresses() {
        Arbitrary<Address> address = Combinators.combine(
                        texts(), Arbitraries.bytes().array(byte[].class).ofMaxSize(40))
                .as(Address::new);
        Arbitrary<NodeAddress.Entry> entry = Combinators.combine(
                        texts(),
                        address,
                        Arbitraries.of(Medium.class),
                        Arbitraries.longs(),
                        Arbitraries.longs(),
                        Arbitraries.of(true, false))
                .as(NodeAddress.Entry::new);
        Arbitrary<HostIdentity> host =
                Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(HostIdentity::new);
        return Combinators.combine(ids(), host, entry.list().ofMaxSize(5)).as(NodeAddress::new);
    }

    @Provide
    Arbitrary<Welcome> welcomes() {
        return Combinators.combine(
                        terms(),
                        Arbitraries.integers().between(0, 1023),
                        texts(),
                        texts(),
                        addresses(),
                        addresses().optional(0.5),
                        Arbitraries.maps(texts(), texts()).ofMaxSize(3),
                        Combinators.combine(texts(), Arbitraries.of(true, false), Arbitraries.of(true, false))
                                .as(Arrival::new))
                .as(Welcome::new);
    }

    @Property(seed = "1")
    void anAddressReadsBackInBothForms(@ForAll("addresses") NodeAddress address) {
        assertEquals(address, NodeAddress.fromBytes(address.toBytes()));
        assertEquals(address, NodeAddress.parse(" " + address + "\r\n"));
    }

    @Property(seed = "2")
    void aCutOrMistypedAddressIsRefused(@ForAll("addresses") NodeAddress address, @ForAll int where) {
        String text = address.toString();
        // The last character may hold unused bits.
        int at = Math.floorMod(where, text.length() - 1);
        String mistyped = text.substring(0, at) + (text.charAt(at) == 'A' ? 'B' : 'A') + text.substring(at + 1);
        for (String bad : List.of(text.substring(0, at), mistyped)) {
            assertEquals(
                    ErrorCode.BAD_ADDRESS,
                    assertThrows(WeftException.class, () -> NodeAddress.parse(bad))
                            .code());
        }
    }

    @Property(seed = "3")
    void hello(@ForAll("terms") Terms terms, @ForAll int ticket, @ForAll int worker) throws ProtocolException {
        Hello hello = new Hello(terms, ticket, worker);
        assertCodec(hello, hello.encode(), Hello::decode);
    }

    @Property(seed = "4", tries = 40)
    void welcome(@ForAll("welcomes") Welcome welcome) throws ProtocolException {
        assertCodec(welcome, welcome.encode(), body -> Welcome.decode(body, NodeAddress.MAX_SIZE));
    }

    @Property(seed = "5")
    void attach(
            @ForAll("ids") UUID token,
            @ForAll int epoch,
            @ForAll boolean create,
            @ForAll long resumeAt,
            @ForAll("texts") String device,
            @ForAll("texts") String reason)
            throws ProtocolException {
        Attach attach = new Attach(token, epoch, create, resumeAt, device, reason);
        assertCodec(attach, attach.encode(), Attach::decode);
    }

    @Property(seed = "6")
    void reset(@ForAll ErrorCode code, @ForAll("texts") String reason) throws ProtocolException {
        ErrorCode heard = code == ErrorCode.REFUSED || code == ErrorCode.LIMIT ? code : ErrorCode.PEER_ABORTED;
        assertCodec(new Reset(heard, reason), new Reset(code, reason).encode(), Reset::decode);
    }

    @Property(seed = "7")
    void anyTextArrivesEscaped(@ForAll String reason) throws ProtocolException {
        String heard = Reset.decode(new Reset(ErrorCode.REFUSED, "\033[2J" + reason).encode())
                .reason();
        assertEquals("\\x1b[2J", heard.substring(0, 7));
        assertEquals(0, heard.chars().filter(Character::isISOControl).count());
    }

    /** A body reads back, also with a later release's fields after it, and no shorter part of it does. */
    private static void assertCodec(Object expected, byte[] body, Decoder decoder) throws ProtocolException {
        assertEquals(expected, decoder.decode(body));
        assertEquals(expected, decoder.decode(Arrays.copyOf(body, body.length + 5)));
        for (int length = 0; length < body.length; length += 1 + length / 16) {
            byte[] cut = Arrays.copyOf(body, length);
            assertThrows(ProtocolException.class, () -> decoder.decode(cut));
        }
    }

    @Property(seed = "8")
    void framesParseAlikeWhereverTheLinkSplitsThem(
            @ForAll @Size(max = 8) List<byte[]> bodies, @ForAll @IntRange(min = 1, max = 100) int piece)
            throws ProtocolException {
        ByteArrayOutputStream link = new ByteArrayOutputStream();
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (byte[] body : bodies) {
            int type = List.of(Frame.DATA, Frame.PROBE, Frame.FIRST_OPTIONAL, Frame.PIECE, Frame.ADMIT)
                    .get(body.length % 5);
            link.writeBytes(Frame.of(type, body).array());
            if (type != Frame.FIRST_OPTIONAL) {
                expected.writeBytes(body);
                expected.write(type == Frame.PIECE ? Frame.DATA : type);
            }
        }
        ByteArrayOutputStream parsed = new ByteArrayOutputStream();
        FrameParser parser = new FrameParser(new FrameParser.Sink() {
            @Override
            public void onHeader(FrameHeader header) {}

            @Override
            public void onData(ByteBuffer bytes, int index, int length) {
                IntStream.range(index, index + length).forEach(at -> parsed.write(bytes.get(at)));
            }

            @Override
            public void onDataEnd(int flags) {
                parsed.write(Frame.DATA);
            }

            @Override
            public void onFrame(int type, int flags, byte[] body) {
                parsed.writeBytes(body);
                parsed.write(type);
            }
        });
        byte[] all = link.toByteArray();
        for (int at = 0; at < all.length; at += piece) {
            parser.parse(ByteBuffer.wrap(all, at, Math.min(piece, all.length - at)));
        }
        assertEquals(ByteBuffer.wrap(expected.toByteArray()), ByteBuffer.wrap(parsed.toByteArray()));
    }
}
