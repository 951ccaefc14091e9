package dev.weft.cli.load;

import dev.weft.Block;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.SendResult;
import dev.weft.WeftException;
import dev.weft.cli.check.Examiner;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The serving end. It echoes each message, except on a connection that opens a check, or a one-way run, whose
 * messages it counts or verifies. It stops reading while its answers are back-pressured. One instance serves any number
 * of workers.
 */
public final class Responder implements MessageHandler {
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();

    private volatile LongFunction<Block> allocate = size -> {
        throw new IllegalArgumentException("this server shares no memory");
    };

    /** Lets it serve the tests of remote memory, from that of {@code node}, and returns it. */
    public Responder sharing(Node node) {
        allocate = node::allocate;
        return this;
    }

    /** Fails every connection that is still open. Any thread. */
    public void abortAll(String reason) {
        connections.forEach(connection -> connection.abort(reason));
    }

    @Override
    public void onOpen(Connection connection) {
        connection.attach(new Conversation(connection, new CallService(connection, allocate)));
        connections.add(connection);
    }

    @Override
    public void onMessage(Connection from, Message message) {
        conversation(from).take(message);
    }

    @Override
    public void onCall(Connection from, Message request, Call call) {
        conversation(from).calls.take(request, call);
    }

    @Override
    public void onWritable(Connection connection) {
        conversation(connection).sendHeldAnswer();
    }

    @Override
    public void onEndOfInput(Connection connection) {
        conversation(connection).closeWhenAnswered();
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        connections.remove(connection);
        conversation(connection).calls.close();
    }

    private static Conversation conversation(Connection connection) {
        return (Conversation) Objects.requireNonNull(connection.attachment());
    }

    private static final class Conversation {
        private static final int UNDECIDED = -2;
        private static final int ECHO = -1;

        final CallService calls;
        private final Connection connection;
        private int dataSize = UNDECIDED;
        private long received;
        private @Nullable Verifier verifier;
        private @Nullable Examiner examiner;
        private @Nullable ByteBuffer heldAnswer;
        private boolean inputEnded;

        Conversation(Connection connection, CallService calls) {
            this.calls = calls;
            this.connection = connection;
        }

        void take(Message message) {
            if (examiner != null) {
                examiner.take(message);
            } else if (message.size() == dataSize) {
                count(message);
            } else if (dataSize == ECHO) {
                echo(message);
            } else if (dataSize == UNDECIDED) {
                decide(message);
            } else if (Control.kind(message) == Control.MARK) {
                report(Control.field(message, 0));
            } else {
                count(message);
            }
        }

        private void count(Message message) {
            received++;
            if (verifier != null) {
                verifier.check(message);
            }
        }

        private void echo(Message message) {
            if (message.size() > Connection.MAX_TRY_SEND_SIZE
                    || connection.trySend(message) == SendResult.BACK_PRESSURED) {
                answer(ByteBuffer.wrap(message.toByteArray()));
            }
        }

        private void decide(Message first) {
            examiner = Examiner.start(connection, first, this::answer).orElse(null);
            if (examiner != null) {
                return;
            }
            if (Control.kind(first) != Control.START) {
                dataSize = ECHO;
                echo(first);
                return;
            }
            long size = Control.field(first, 0);
            if (size < 0 || size > connection.maxMessageSize()) {
                connection.abort("a run cannot have messages of " + size + " bytes");
                return;
            }
            dataSize = (int) size;
            verifier = Control.field(first, 1) == 1 ? new Verifier(dataSize) : null;
        }

        private void report(long sent) {
            Faults faults = verifier != null
                    ? verifier.faults(sent)
                    : new Faults(Math.max(0, sent - received), Math.max(0, received - sent), 0, 0);
            answer(Control.encode(
                    dataSize,
                    Control.REPORT,
                    faults.lost(),
                    faults.duplicated(),
                    faults.reordered(),
                    faults.corrupt()));
        }

        private void answer(ByteBuffer answer) {
            if (!connection.isWritable()) {
                heldAnswer = answer;
                connection.pause();
            } else if (answer.remaining() > Connection.MAX_TRY_SEND_SIZE) {
                connection.sendBorrowed(answer);
            } else {
                connection.trySend(answer);
            }
        }

        void sendHeldAnswer() {
            ByteBuffer answer = heldAnswer;
            if (answer != null) {
                heldAnswer = null;
                connection.resume();
                answer(answer);
                if (inputEnded) {
                    closeWhenAnswered();
                }
            }
        }

        void closeWhenAnswered() {
            inputEnded = true;
            if (heldAnswer == null) {
                connection.close();
            }
        }
    }
}
