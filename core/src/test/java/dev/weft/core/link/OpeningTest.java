package dev.weft.core.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.MemoryBudget;
import dev.weft.core.tls.Tls;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Preamble;
import dev.weft.spi.StreamLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OpeningTest {
    private final OpenPort port = mock(OpenPort.class);
    private final StreamLink link = mock(StreamLink.class);
    private final Channel.Owner owner = mock(Channel.Owner.class);
    private final Opening opening = new Opening(port, false);
    private final List<ByteBuffer> writes = new ArrayList<>();
    private Channel channel;

    @BeforeEach
    void takeWrites() throws IOException {
        doAnswer(call -> {
                    ByteBuffer bytes = call.getArgument(0);
                    writes.add(bytes.slice());
                    return bytes.position(bytes.limit());
                })
                .when(link)
                .write(any());
    }

    private void receivePreambleAndPlainHello(Optional<Tls> tls) throws IOException {
        EventLoop loop = new EventLoop(() -> 0, Runnable::run, 0);
        when(port.loop()).thenReturn(loop);
        when(port.memory()).thenReturn(new MemoryBudget(Optional.of(1L << 30), 1, () -> 0));
        when(port.tls()).thenReturn(tls);
        channel = opening.begin(link, owner);
        opening.onBytes(ByteBuffer.allocate(64)
                .put(Preamble.of(tls.isPresent(), false))
                .put(Frame.of(Frame.HELLO, new byte[4]))
                .flip());
    }

    @Test
    void plainFramesDoNotSlipPastTlsWhenThePreambleCannotBeWritten() throws IOException {
        doThrow(new IOException("Connection reset")).when(link).write(any());
        receivePreambleAndPlainHello(Optional.of(mock(Tls.class)));
        verify(owner, never()).onFrame(anyInt(), anyInt(), any());
    }

    @Test
    void withoutTlsThePreambleAndTheFirstAnswerLeaveInOneWrite() throws IOException {
        doAnswer(call -> {
                    channel.send(Frame.of(Frame.WELCOME, new byte[3]));
                    return null;
                })
                .when(owner)
                .onFrame(eq(Frame.HELLO), anyInt(), any());
        receivePreambleAndPlainHello(Optional.empty());
        ByteBuffer both = ByteBuffer.allocate(64)
                .put(Preamble.of(false, false))
                .put(Frame.of(Frame.WELCOME, new byte[3]))
                .flip();
        assertEquals(List.of(both), writes);
    }

    @Test
    void thePreambleDoesNotWaitForAnAnswerThatComesLater() throws IOException {
        receivePreambleAndPlainHello(Optional.empty());
        assertEquals(List.of(Preamble.of(false, false)), writes);
    }
}
