package dev.weft.examples.netty;

import dev.weft.netty.WeftServerSocketChannel;
import dev.weft.netty.WeftSocketChannel;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.ServerSocketChannel;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** Reactor Netty on loops from {@code WeftIoHandler.newFactory()}. */
public final class ReactorRecipe {
    private ReactorRecipe() {}

    record WeftLoops(EventLoopGroup loops) implements LoopResources {
        @Override
        public EventLoopGroup onServer(boolean useNative) {
            return loops;
        }

        @Override
        public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
            return type.cast(
                    type == ServerSocketChannel.class ? new WeftServerSocketChannel() : new WeftSocketChannel());
        }
    }

    /** Returns a server that has no address or routes yet. */
    public static HttpServer server(EventLoopGroup loops) {
        HttpServer server = HttpServer.create().runOn(new WeftLoops(loops));
        return server;
    }

    /** Returns a client. Name servers do not speak Weft, so its resolver gets the loops without Weft's channels. */
    public static HttpClient client(EventLoopGroup loops) {
        HttpClient client = HttpClient.create().runOn(new WeftLoops(loops)).resolver(dns -> dns.runOn(loops));
        return client;
    }
}
