package dev.weft.core.listen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.Mockito.mock;

import dev.weft.ErrorCode;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.spi.Address;
import dev.weft.spi.DatagramEndpoint;
import dev.weft.spi.DatagramHandler;
import dev.weft.spi.DatagramLink;
import dev.weft.spi.DatagramPort;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listening on endpoints that open in the background. */
class ReadinessTest {
    private static final String NO_MEMORY = "cannot pin the ring";

    private final MessageHandler handler = mock(MessageHandler.class);

    private static Node open(String progress) {
        return Weft.builder()
                .discovery(false)
                .provider(new Slow("one"))
                .provider(new Slow("two"))
                .set("progress", progress)
                .open();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sleep", "manual"})
    void aNamedDeviceThatFailsToOpenFailsTheListener(String progress) {
        try (Node node = open(progress)) {
            WeftException failure = assertThrows(WeftException.class, () -> node.listen("one://bad", handler));
            assertEquals(ErrorCode.LISTEN_FAILED, failure.code());
            assertEquals(NO_MEMORY, failure.getCause().getMessage());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sleep", "manual"})
    void anotherDeviceThatFailsIsNotAdvertised(String progress) {
        try (Node node = open(progress)) {
            List<String> advertised = node.listen("one://good", handler).address().entries().stream()
                    .map(entry -> entry.transport() + "/" + entry.address().device())
                    .toList();
            assertEquals(List.of("one/good", "two/good"), advertised);
        }
    }

    private record Slow(String name) implements TransportProvider, Transport {
        @Override
        public Transport probe(TransportContext context) {
            return this;
        }

        @Override
        public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
            return Reachability.plausible("it is a test");
        }

        @Override
        public String format(Address address) {
            return address.device();
        }

        @Override
        public List<InterfaceDescription> interfaces() {
            return Stream.of("bad", "good")
                    .map(device ->
                            InterfaceDescription.builder(device, Medium.NETWORK).build())
                    .toList();
        }

        @Override
        public Port open(PortContext context) {
            return new DatagramPort() {
                @Override
                public DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler) {
                    FutureTask<Boolean> opening = new FutureTask<>(() -> {
                        if (local.device().equals("bad")) {
                            throw new IOException(NO_MEMORY);
                        }
                        return true;
                    });
                    context.executeBlocking(opening);
                    return new Endpoint(new Address(local.device(), new byte[1]), opening);
                }

                @Override
                public void close() {}
            };
        }
    }

    private record Endpoint(Address address, Future<?> readiness) implements DatagramEndpoint {
        @Override
        public int maxDatagramSize() {
            return 1500;
        }

        @Override
        public DatagramLink linkTo(Address remote) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {}
    }
}
