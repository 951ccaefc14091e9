package dev.weft.it.netty;

import dev.weft.it.harness.Wait;
import dev.weft.netty.WeftIoHandler;
import dev.weft.netty.WeftSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A Netty client that writes to a {@link Sink}, and ends its JVM. Its arguments are a port, a size and a script. */
final class Source {
    enum Script {
        EXIT,
        RETURN_FROM_MAIN,
        SHUT_DOWN_GRACEFULLY,
        EXIT_ON_THE_LOOP,
        WRITE_AND_CLOSE_IN_A_HOOK,
        EXIT_WITHOUT_CLOSE,
        EXIT_IN_THE_MIDDLE_OF_A_FLUSH,
        EXIT_WHEN_TOLD,
        /** A fourth argument says how many. They are closed when told. */
        MANY_CHANNELS
    }

    private final EventLoopGroup loops =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("loop", true), WeftIoHandler.newFactory());
    private final int port;
    private final ByteBuf payload;

    private Source(int port, int size) {
        this.port = port;
        this.payload = payload(size);
    }

    static ByteBuf payload(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return Unpooled.wrappedBuffer(bytes);
    }

    public static void main(String[] args) throws IOException {
        new Source(Integer.parseInt(args[0]), Integer.parseInt(args[1])).run(Script.valueOf(args[2]), args);
    }

    private void run(Script script, String[] args) throws IOException {
        Channel channel = connect();
        switch (script) {
            case EXIT -> {
                writeAndClose(channel);
                System.exit(0);
            }
            case RETURN_FROM_MAIN -> writeAndClose(channel);
            case SHUT_DOWN_GRACEFULLY -> {
                writeAndClose(channel);
                loops.shutdownGracefully(0, 1, TimeUnit.MINUTES).syncUninterruptibly();
                Runtime.getRuntime().halt(0);
            }
            case EXIT_ON_THE_LOOP -> {
                channel.closeFuture().addListener(closed -> {
                    System.out.println("written");
                    System.exit(0);
                });
                write(channel).addListener(ChannelFutureListener.CLOSE);
                loops.terminationFuture().syncUninterruptibly();
            }
            case WRITE_AND_CLOSE_IN_A_HOOK ->
                Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                    Wait.sleep(Duration.ofMillis(200)); // Weft's own hook ends meanwhile.
                    write(channel).syncUninterruptibly();
                    System.out.println("written");
                    channel.close().syncUninterruptibly();
                }));
            case EXIT_WITHOUT_CLOSE -> {
                write(channel).syncUninterruptibly();
                System.out.println("written");
                System.exit(0);
            }
            case EXIT_IN_THE_MIDDLE_OF_A_FLUSH -> {
                channel.write(payload.retainedDuplicate()).addListener(done -> {
                    System.out.println("written");
                    System.exit(0);
                });
                channel.flush();
                loops.terminationFuture().syncUninterruptibly();
            }
            case EXIT_WHEN_TOLD -> {
                write(channel).syncUninterruptibly();
                System.in.read();
                channel.close().syncUninterruptibly();
                System.exit(0);
            }
            case MANY_CHANNELS -> {
                List<Channel> channels = Stream.concat(Stream.of(channel), Stream.generate(this::connect))
                        .limit(Integer.parseInt(args[3]))
                        .toList();
                List<ChannelFuture> writes = channels.stream().map(this::write).toList();
                System.out.println("writing");
                writes.forEach(ChannelFuture::syncUninterruptibly);
                System.in.read();
                channels.forEach(Channel::close);
                channels.forEach(each -> each.closeFuture().syncUninterruptibly());
            }
        }
    }

    private Channel connect() {
        return new Bootstrap()
                .group(loops)
                .channel(WeftSocketChannel.class)
                .handler(new ChannelInboundHandlerAdapter())
                .connect("127.0.0.1", port)
                .syncUninterruptibly()
                .channel();
    }

    private ChannelFuture write(Channel channel) {
        return channel.writeAndFlush(payload.retainedDuplicate());
    }

    private void writeAndClose(Channel channel) {
        write(channel).syncUninterruptibly();
        channel.close().syncUninterruptibly();
        System.out.println("written");
    }
}
