package dev.weft.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Those of Netty's socket tests that take minutes or measure time. {@code scripts/soak} runs them. */
class SlowNettySocketSuite {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    @Nested
    class SslEcho extends SocketSslEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return LOOPS.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return List.of(ByteBufAllocator.DEFAULT);
        }
    }

    @Nested
    class TrafficShaping extends TrafficShapingHandlerTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return LOOPS.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return List.of(ByteBufAllocator.DEFAULT);
        }
    }
}
