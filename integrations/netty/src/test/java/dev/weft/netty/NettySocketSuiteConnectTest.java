package dev.weft.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The part of {@link NettySocketSuiteTest} that names tests which the oldest supported Netty lacks. */
class NettySocketSuiteConnectTest extends SocketConnectTest {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
        return LOOPS.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
        return List.of(ByteBufAllocator.DEFAULT);
    }

    // Netty gives each of these only three seconds.
    @Override
    @Test
    public void testChannelEventsFiredWhenClosedDirectly(TestInfo test) throws Throwable {
        super.testChannelEventsFiredWhenClosedDirectly(test);
    }

    @Override
    @Test
    public void testWriteWithFastOpenBeforeConnect(TestInfo test) throws Throwable {
        super.testWriteWithFastOpenBeforeConnect(test);
    }

    @Override
    @Test
    public void testWriteWithFastOpenBeforeConnectDirectBufferReaderIndex(TestInfo test) throws Throwable {
        super.testWriteWithFastOpenBeforeConnectDirectBufferReaderIndex(test);
    }

    @Override
    @Test
    public void testWriteWithFastOpenBeforeConnectCompositeBuffer(TestInfo test) throws Throwable {
        super.testWriteWithFastOpenBeforeConnectCompositeBuffer(test);
    }

    @Override
    @Test
    public void testWriteWithFastOpenBeforeConnectCompositeBufferReaderIndex(TestInfo test) throws Throwable {
        super.testWriteWithFastOpenBeforeConnectCompositeBufferReaderIndex(test);
    }

    @Override
    @Test
    public void testWriteFromFastOpenInitialDataListener(TestInfo test) throws Throwable {
        super.testWriteFromFastOpenInitialDataListener(test);
    }

    @Override
    @Test
    public void testShutdownOutputFromFastOpenConnectListener(TestInfo test) throws Throwable {
        super.testShutdownOutputFromFastOpenConnectListener(test);
    }
}
