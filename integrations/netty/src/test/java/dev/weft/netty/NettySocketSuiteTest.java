package dev.weft.netty;

import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Netty's own socket tests, over TCP and over shared memory. An override without {@code @Test} drops one that does not
 * apply; docs/netty.md lists them all.
 */
class NettySocketSuiteTest {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    @Nested
    class Addresses extends SocketAddressesTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return LOOPS.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return List.of(ByteBufAllocator.DEFAULT);
        }

        @Override
        protected void assertAddress(SocketAddress address) {
            assertNotNull(((InetSocketAddress) address).getAddress());
        }
    }

    @Nested
    class AutoRead extends SocketAutoReadTest {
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
    class BufRelease extends SocketBufReleaseTest {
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
    class CancelWrite extends SocketCancelWriteTest {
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
    class CloseForcibly extends SocketCloseForciblyTest {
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
    class CompositeBuffers extends CompositeBufferGatheringWriteTest {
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
    class ConditionalWritability extends SocketConditionalWritabilityTest {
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
    class DataReadInitialState extends SocketDataReadInitialStateTest {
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
    class Echo extends SocketEchoTest {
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
    class ExceptionHandling extends SocketExceptionHandlingTest {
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
    class FileRegion extends SocketFileRegionTest {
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
    class FixedLengthEcho extends SocketFixedLengthEchoTest {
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
    class GatheringWrite extends SocketGatheringWriteTest {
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
    class HalfClosed extends SocketHalfClosedTest {
        private boolean readsBeforeConnecting;

        /** That closes a client of NIO's whenever its loop selects in between. */
        @BeforeEach
        void note(TestInfo test) {
            readsBeforeConnecting = test.getDisplayName().startsWith("testAllDataReadEventTriggeredAfterHalfClosure");
        }

        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return readsBeforeConnecting ? LOOPS.weftPairs() : LOOPS.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return List.of(ByteBufAllocator.DEFAULT);
        }

        // It blocks the event loop, and expects the kernel to notice a reset meanwhile.
        @Override
        public void testAutoCloseFalseDoesShutdownOutput(TestInfo test) {}
    }

    @Nested
    class MultipleConnect extends SocketMultipleConnectTest {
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
    class NotYetConnected extends SocketChannelNotYetConnectedTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return LOOPS.clients();
        }

        // Its server is a plain socket.
        @Override
        public void readMustBePendingUntilChannelIsActive(TestInfo test) {}
    }

    @Nested
    class ObjectEcho extends SocketObjectEchoTest {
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
    class ReadPending extends SocketReadPendingTest {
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
    class ReuseFd extends AbstractSocketReuseFdTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return LOOPS.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return List.of(ByteBufAllocator.DEFAULT);
        }

        @Override
        protected SocketAddress newSocketAddress() {
            return Loops.ANY_PORT;
        }
    }

    @Nested
    class Rst extends SocketRstTest {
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
    class SpdyEcho extends SocketSpdyEchoTest {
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
    class SslGreeting extends SocketSslGreetingTest {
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
    class SslSessionReuse extends SocketSslSessionReuseTest {
        // Netty's own list of cases adds one that needs OpenSSL.
        @Override
        @ParameterizedTest
        @MethodSource("jdkOnly")
        public void testSslSessionTrustManagerResumption(
                SslContextBuilder server, SslContextBuilder client, TestInfo test) throws Throwable {
            super.testSslSessionTrustManagerResumption(server, client, test);
        }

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
    class StartTls extends SocketStartTlsTest {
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
    class StringEcho extends SocketStringEchoTest {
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
    class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return LOOPS.clients();
        }

        @Override
        protected SocketAddress newSocketAddress() {
            return LOOPS.idleServer();
        }
    }
}
