package dev.weft.netty;

import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * Netty's own socket configurations, so that every option that an application sets is known. They keep the kernel's
 * options in a {@link Socket}; these here only remember them, and never open a descriptor.
 */
final class Configs {
    private static final int NOMINAL_BUFFER_BYTES = 64 * 1024;

    private Configs() {}

    static SocketChannelConfig forChannel(SocketChannel channel, Runnable onAutoReadCleared) {
        return new DefaultSocketChannelConfig(channel, new SocketOptions()) {
            @Override
            protected void autoReadCleared() {
                onAutoReadCleared.run();
            }
        };
    }

    static ServerSocketChannelConfig forServer(ServerSocketChannel channel, Runnable onAutoReadCleared) {
        try {
            return new DefaultServerSocketChannelConfig(channel, new ServerOptions()) {
                @Override
                protected void autoReadCleared() {
                    onAutoReadCleared.run();
                }
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // The fields are volatile.
    private static final class SocketOptions extends Socket {
        private volatile boolean noDelay = true;
        private volatile boolean keepAlive;
        private volatile boolean reuseAddress;
        private volatile int lingerSeconds = -1;
        private volatile int trafficClass;
        private volatile int sendBytes = NOMINAL_BUFFER_BYTES;
        private volatile int receiveBytes = NOMINAL_BUFFER_BYTES;

        SocketOptions() {
            super(java.net.Proxy.NO_PROXY);
        }

        @Override
        public boolean getTcpNoDelay() {
            return noDelay;
        }

        @Override
        public void setTcpNoDelay(boolean value) {
            noDelay = value;
        }

        @Override
        public boolean getKeepAlive() {
            return keepAlive;
        }

        @Override
        public void setKeepAlive(boolean value) {
            keepAlive = value;
        }

        @Override
        public boolean getReuseAddress() {
            return reuseAddress;
        }

        @Override
        public void setReuseAddress(boolean value) {
            reuseAddress = value;
        }

        @Override
        public int getTrafficClass() {
            return trafficClass;
        }

        @Override
        public void setTrafficClass(int value) {
            trafficClass = value;
        }

        @Override
        public int getSendBufferSize() {
            return sendBytes;
        }

        @Override
        public void setSendBufferSize(int value) {
            sendBytes = value;
        }

        @Override
        public int getReceiveBufferSize() {
            return receiveBytes;
        }

        @Override
        public void setReceiveBufferSize(int value) {
            receiveBytes = value;
        }

        @Override
        public int getSoLinger() {
            return lingerSeconds;
        }

        @Override
        public void setSoLinger(boolean on, int seconds) {
            lingerSeconds = on ? seconds : -1;
        }
    }

    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // The fields are volatile.
    private static final class ServerOptions extends ServerSocket {
        private volatile boolean reuseAddress = true;
        private volatile int receiveBytes = NOMINAL_BUFFER_BYTES;

        ServerOptions() throws IOException {}

        @Override
        public boolean getReuseAddress() {
            return reuseAddress;
        }

        @Override
        public void setReuseAddress(boolean value) {
            reuseAddress = value;
        }

        @Override
        public int getReceiveBufferSize() {
            return receiveBytes;
        }

        @Override
        public void setReceiveBufferSize(int value) {
            receiveBytes = value;
        }
    }
}
