package dev.weft.netty;

import static dev.weft.netty.WeftServerSocketChannel.ACCEPT_PLAIN_CLIENTS;

import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;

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

    static ServerConfig forServer(ServerSocketChannel channel, Runnable onAutoReadCleared) {
        try {
            return new ServerConfig(channel, onAutoReadCleared);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static final class ServerConfig extends DefaultServerSocketChannelConfig {
        private final Runnable onAutoReadCleared;
        private volatile boolean acceptsPlainClients;

        private ServerConfig(ServerSocketChannel channel, Runnable onAutoReadCleared) throws IOException {
            super(channel, new ServerOptions());
            this.onAutoReadCleared = onAutoReadCleared;
        }

        @Override
        public Map<ChannelOption<?>, Object> getOptions() {
            return getOptions(super.getOptions(), ACCEPT_PLAIN_CLIENTS);
        }

        @Override
        @SuppressWarnings("unchecked") // That option's values are Booleans.
        public <T> T getOption(ChannelOption<T> option) {
            return ACCEPT_PLAIN_CLIENTS.equals(option)
                    ? (T) Boolean.valueOf(acceptsPlainClients)
                    : super.getOption(option);
        }

        @Override
        public <T> boolean setOption(ChannelOption<T> option, T value) {
            if (!ACCEPT_PLAIN_CLIENTS.equals(option)) {
                return super.setOption(option, value);
            }
            validate(option, value);
            if (channel.isActive()) {
                throw new IllegalStateException("set ACCEPT_PLAIN_CLIENTS before the channel is bound");
            }
            acceptsPlainClients = (Boolean) value;
            return true;
        }

        @Override
        protected void autoReadCleared() {
            onAutoReadCleared.run();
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
