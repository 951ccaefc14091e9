package dev.weft.behaviour;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Notes all that a handler is told. */
final class Recorder implements MessageHandler {
    final List<Connection> opened = new ArrayList<>();
    final List<byte[]> messages = new ArrayList<>();
    final List<String> events = new ArrayList<>();
    /** Apart from the other events, which most tests compare whole. */
    final List<String> linkEvents = new ArrayList<>();

    MessageHandler alsoOnMessage = (from, message) -> {};
    BiConsumer<Message, Call> onCall = (request, call) -> call.reply(request);
    Consumer<Message> alsoOnCall = request -> {};
    Consumer<Connection> alsoOnWritable = connection -> {};
    Predicate<Peer> accepting = peer -> true;
    BiFunction<Connection, Integer, ByteBuffer> buffers = (from, size) -> null;

    /** Leaves calls unanswered from now on, in the list that it returns. */
    List<Call> keepCalls() {
        List<Call> calls = new ArrayList<>();
        onCall = (request, call) -> calls.add(call);
        return calls;
    }

    @Override
    public ByteBuffer bufferFor(Connection from, int size) {
        return buffers.apply(from, size);
    }

    @Override
    public boolean accepts(Peer peer) {
        return accepting.test(peer);
    }

    @Override
    public void onOpen(Connection connection) {
        opened.add(connection);
    }

    @Override
    public void onMessage(Connection from, Message message) {
        messages.add(message.toByteArray());
        alsoOnMessage.onMessage(from, message);
    }

    @Override
    public void onCall(Connection from, Message request, Call call) {
        alsoOnCall.accept(request);
        onCall.accept(request, call);
    }

    @Override
    public void onWritable(Connection connection) {
        events.add("writable");
        alsoOnWritable.accept(connection);
    }

    @Override
    public void onPathChanged(Connection connection, ConnectionPath previous) {
        events.add(previous.transport() + ">" + connection.path().transport());
    }

    @Override
    public void onLinkDown(Connection connection, String cause) {
        linkEvents.add("down: " + cause.replaceAll("\\d+", "N"));
    }

    @Override
    public void onLinkUp(Connection connection) {
        linkEvents.add("up");
    }

    @Override
    public void onGoAway(Connection connection) {
        events.add("go away");
    }

    @Override
    public void onClose(Connection connection, WeftException failure) {
        events.add(failure == null ? "closed" : failure.code().name());
    }
}
