package dev.weft.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.dns.DatagramDnsQuery;
import io.netty.handler.codec.dns.DatagramDnsQueryDecoder;
import io.netty.handler.codec.dns.DatagramDnsResponse;
import io.netty.handler.codec.dns.DatagramDnsResponseEncoder;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.handler.codec.dns.DnsSection;
import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's resolver, and the name server that it asks, run on Weft's loops. */
class DnsResolverTest {
    @RegisterExtension
    static final Loops LOOPS = new Loops();

    @Test
    void aClientResolvesItsServerOnItsOwnLoop() throws Exception {
        InetSocketAddress server = (InetSocketAddress) LOOPS.server()
                .childHandler(new Loops.Idle())
                .bind(NetUtil.LOCALHOST4, 0)
                .sync()
                .channel()
                .localAddress();
        DnsNameResolverBuilder resolvers = new DnsNameResolverBuilder()
                .datagramChannelType(NioDatagramChannel.class)
                .localAddress(new InetSocketAddress(NetUtil.LOCALHOST4, 0))
                .nameServerProvider(new SingletonDnsServerAddressStreamProvider(startNameServer()))
                .resolvedAddressTypes(ResolvedAddressTypes.IPV4_ONLY)
                .searchDomains(List.of());
        try (DnsAddressResolverGroup resolver = new DnsAddressResolverGroup(resolvers)) {
            Bootstrap client = LOOPS.client("tcp").resolver(resolver).handler(new Loops.Idle());

            Channel found =
                    client.connect("known.test", server.getPort()).sync().channel();
            assertEquals(server, found.remoteAddress());
            assertThrows(UnknownHostException.class, client.connect("unknown.test", server.getPort())::sync);
        }
    }

    private static InetSocketAddress startNameServer() throws InterruptedException {
        EventLoopGroup loop = LOOPS.group("boss", 1);
        return (InetSocketAddress) new Bootstrap()
                .group(loop)
                .channel(NioDatagramChannel.class)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(new DatagramDnsQueryDecoder(), new DatagramDnsResponseEncoder(), new Zone());
                    }
                })
                .bind(NetUtil.LOCALHOST4, 0)
                .sync()
                .channel()
                .localAddress();
    }

    private static final class Zone extends SimpleChannelInboundHandler<DatagramDnsQuery> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramDnsQuery query) {
            DnsQuestion question = query.recordAt(DnsSection.QUESTION);
            DatagramDnsResponse response = new DatagramDnsResponse(query.recipient(), query.sender(), query.id());
            response.addRecord(DnsSection.QUESTION, question);
            if (question.name().equals("known.test.")) {
                byte[] address = NetUtil.LOCALHOST4.getAddress();
                response.addRecord(
                        DnsSection.ANSWER,
                        new DefaultDnsRawRecord(question.name(), DnsRecordType.A, 60, Unpooled.wrappedBuffer(address)));
            } else {
                response.setCode(DnsResponseCode.NXDOMAIN);
            }
            context.writeAndFlush(response);
        }
    }
}
