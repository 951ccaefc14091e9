package dev.weft.cli.check;

import dev.weft.Connection;
import dev.weft.Message;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Consumer;

/** The serving end of one check: it verifies each request, and answers with as many bytes. Worker's thread only. */
public final class Examiner {
    /** Starts the reason with which the connection is aborted. */
    static final String DAMAGED = "a message reached the peer damaged: ";

    private final Connection connection;
    private final Consumer<ByteBuffer> answers;
    private long number;

    private Examiner(Connection connection, Consumer<ByteBuffer> answers) {
        this.connection = connection;
        this.answers = answers;
    }

    /**
     * Starts to serve a check, if a connection's first message asks for one.
     *
     * @param answers sends a buffer, which it may keep but must not change
     */
    public static Optional<Examiner> start(Connection connection, Message first, Consumer<ByteBuffer> answers) {
        if (!Script.REQUESTS.isGreeting(first)) {
            return Optional.empty();
        }
        answers.accept(Script.ANSWERS.greeting());
        return Optional.of(new Examiner(connection, answers));
    }

    /** Answers a request, or aborts the connection with what is wrong with it. */
    public void take(Message request) {
        Optional<String> damage = request.size() > Script.LARGEST
                ? Optional.of("it had " + request.size() + " bytes, more than a check sends")
                : Script.REQUESTS.damage(number, request);
        if (damage.isPresent()) {
            connection.abort(DAMAGED + damage.get());
        } else {
            answers.accept(Script.ANSWERS.message(number++, request.size()));
        }
    }
}
