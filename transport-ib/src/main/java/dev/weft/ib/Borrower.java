package dev.weft.ib;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The receiving half of a link: it reads what the peer lends, and keeps the stream in order meanwhile. Bytes that must
 * wait are copied out of the receive queue, because two ends that both held on to its buffers would block each
 * other's returns.
 */
final class Borrower implements SendWindow.Reader {
    private static final class Loan {
        long address;
        int key;
        int length;
        int requested;
        int delivered;
        int bytesBehind;

        void start(ByteBuffer message) {
            address = message.getLong();
            key = message.getInt();
            length = message.getInt();
            requested = 0;
            delivered = 0;
            bytesBehind = 0;
        }
    }

    private final SendWindow window;
    private final Consumer<ByteBuffer> sink;
    private final List<Loan> loans = new ArrayList<>(Lender.MOST_LOANS);
    private final List<Loan> spare = new ArrayList<>();
    private ByteBuffer backlog = ByteBuffer.allocate(0);
    private int returnsOwed;

    Borrower(SendWindow window, Consumer<ByteBuffer> sink) {
        this.window = window;
        this.sink = sink;
    }

    void onData(ByteBuffer bytes) throws ProtocolException {
        if (loans.isEmpty()) {
            if (bytes.hasRemaining()) {
                sink.accept(bytes);
            }
            return;
        }
        int needed = backlog.position() + bytes.remaining();
        if (needed > Lender.MOST_BYTES_BEHIND) {
            throw new ProtocolException("the peer sent too many bytes behind a loan");
        }
        if (needed > backlog.capacity()) {
            backlog = ByteBuffer.allocate(Math.min(2 * needed, Lender.MOST_BYTES_BEHIND))
                    .put(backlog.flip());
        }
        loans.get(loans.size() - 1).bytesBehind += bytes.remaining();
        backlog.put(bytes);
    }

    void onLoan(ByteBuffer message) throws ProtocolException {
        if (message.remaining() != Lender.LOAN_MESSAGE_SIZE || loans.size() + returnsOwed >= Lender.MOST_LOANS) {
            throw new ProtocolException("the peer's loan is malformed, or one too many");
        }
        Loan loan = spare.isEmpty() ? new Loan() : spare.remove(spare.size() - 1);
        loan.start(message);
        if (loan.length < ReadMark.SIZE || loan.length > Lender.LARGEST_LOAN) {
            throw new ProtocolException("the peer lent " + loan.length + " bytes");
        }
        loans.add(loan);
    }

    /** Adds the returns and reads that there is room for, and returns whether some are left. */
    boolean addRequests() {
        if (addReturns()) {
            return true;
        }
        for (int i = 0; i < loans.size(); i++) {
            Loan loan = loans.get(i);
            while (loan.requested < loan.length) {
                int room = window.readRoom();
                if (room == 0) {
                    return true;
                }
                int length = ReadMark.fit(loan.length - loan.requested, room);
                window.read(loan.address + loan.requested, loan.key, length);
                loan.requested += length;
            }
        }
        return false;
    }

    private boolean addReturns() {
        for (; returnsOwed > 0 && window.canNotify(); returnsOwed--) {
            window.notifyPeer(Tag.RETURN);
        }
        return returnsOwed > 0;
    }

    @Override
    public void onRead(ByteBuffer bytes) {
        Loan loan = loans.get(0);
        loan.delivered += bytes.remaining();
        if (loan.delivered < loan.length) {
            sink.accept(bytes);
            return;
        }
        spare.add(loans.remove(0));
        // Ahead of the handler's acknowledgement, after which the lender's application has its buffer back.
        returnsOwed++;
        addReturns();
        sink.accept(bytes);
        if (loan.bytesBehind > 0) {
            int end = backlog.position();
            sink.accept(backlog.limit(loan.bytesBehind).position(0));
            backlog.limit(end).position(loan.bytesBehind).compact();
        }
    }
}
