package dev.weft.verbs;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A send queue and a receive queue. It carries nothing until it has been started or connected. */
public final class QueuePair extends Resource {
    /** The service that a pair gives. */
    public enum Type {
        RELIABLE(Abi.QPT_RC),
        DATAGRAM(Abi.QPT_UD),
        /** Whole Ethernet frames. It needs CAP_NET_RAW. */
        RAW_PACKET(Abi.QPT_RAW_PACKET);

        final int code;

        Type(int code) {
            this.code = code;
        }
    }

    /**
     * The other end of a reliable pair, and how to treat it.
     *
     * @param vector the way there
     * @param partitionIndex where the partition key is in the local port's table
     * @param mtu 256, 512, 1024, 2048 or 4096, the same on both ends
     * @param queuePair the peer's number
     * @param receiveSequence the peer's first packet number
     * @param sendSequence this end's first packet number
     * @param reads how many RDMA reads may be under way in each direction
     * @param timeoutExponent a packet is repeated after 4.096 microseconds times two to this power, 7 times at most
     */
    public record Remote(
            AddressVector vector,
            int partitionIndex,
            int mtu,
            int queuePair,
            int receiveSequence,
            int sendSequence,
            int reads,
            int timeoutExponent) {}

    /** The bytes before each received datagram. */
    @InC("sizeof(struct ibv_grh)")
    public static final int DATAGRAM_HEADER_SIZE = 40;

    private static final byte MOST_RETRIES = 7;
    private static final byte RETRY_FOR_EVER = 7;
    private static final byte RECEIVER_NOT_READY_640_MICROS = 12;

    private final Device device;
    private final int number;
    private final SendBatch sends;
    private final @Nullable ReceiveBatch receives;

    QueuePair(
            ProtectionDomain domain,
            long pointer,
            Type type,
            int sendDepth,
            int receiveDepth,
            int inlineSize,
            Resource[] parents) {
        super(domain.verbs, pointer, parents);
        this.device = domain.device;
        this.number = Struct.intAt(pointer + Abi.QP_NUM);
        this.sends = new SendBatch(this, domain, type, sendDepth, inlineSize);
        this.receives = receiveDepth == 0 ? null : new ReceiveBatch(this, domain, receiveDepth);
    }

    /** Returns the number by which peers and completions name it. */
    public int number() {
        return number;
    }

    /** Returns the batch through which it sends. */
    public SendBatch sends() {
        return sends;
    }

    /** Returns the batch through which it gets buffers, once started; a pair of receive depth 0 has none. */
    public ReceiveBatch receives() {
        if (receives == null) {
            throw new IllegalStateException("this pair has no receive queue");
        }
        return receives;
    }

    /** Makes a raw-packet pair ready. It receives only what a {@link Flow} steers to it. */
    public void startRawPacket(int port) throws VerbsException {
        Struct attributes = Struct.scratch();
        attributes.bytes.put(Abi.QP_ATTR_PORT_NUM, (byte) port);
        move(attributes, Abi.QPS_INIT, Abi.QP_PORT);
        move(attributes, Abi.QPS_RTR, 0);
        move(attributes, Abi.QPS_RTS, 0);
    }

    /** Makes a datagram pair ready. It takes only datagrams that carry {@code key}. */
    public void startDatagram(int port, int partitionIndex, int key) throws VerbsException {
        Struct attributes = Struct.scratch();
        attributes
                .bytes
                .put(Abi.QP_ATTR_PORT_NUM, (byte) port)
                .putShort(Abi.QP_ATTR_PKEY_INDEX, (short) partitionIndex)
                .putInt(Abi.QP_ATTR_QKEY, key);
        move(attributes, Abi.QPS_INIT, Abi.QP_PORT | Abi.QP_PKEY_INDEX | Abi.QP_QKEY);
        move(attributes, Abi.QPS_RTR, 0);
        move(attributes, Abi.QPS_RTS, Abi.QP_SQ_PSN);
    }

    /** Makes a reliable pair ready. The peer can reach only the windows that it binds. */
    public void connect(Remote remote) throws VerbsException {
        Struct attributes = Struct.scratch();
        remote.vector().writeTo(attributes.bytes, Abi.QP_ATTR_AH);
        attributes
                .bytes
                .put(Abi.QP_ATTR_PORT_NUM, (byte) remote.vector().port())
                .putShort(Abi.QP_ATTR_PKEY_INDEX, (short) remote.partitionIndex())
                .putInt(Abi.QP_ATTR_ACCESS, Abi.ACCESS_REMOTE_READ | Abi.ACCESS_REMOTE_WRITE)
                .putInt(Abi.QP_ATTR_PATH_MTU, Abi.MTU_256 + Integer.numberOfTrailingZeros(remote.mtu() / 256))
                .putInt(Abi.QP_ATTR_DEST_QPN, remote.queuePair())
                .putInt(Abi.QP_ATTR_RQ_PSN, remote.receiveSequence())
                .putInt(Abi.QP_ATTR_SQ_PSN, remote.sendSequence())
                .put(Abi.QP_ATTR_MAX_DEST_RD_ATOMIC, (byte) remote.reads())
                .put(Abi.QP_ATTR_MAX_RD_ATOMIC, (byte) remote.reads())
                .put(Abi.QP_ATTR_MIN_RNR_TIMER, RECEIVER_NOT_READY_640_MICROS)
                .put(Abi.QP_ATTR_TIMEOUT, (byte) remote.timeoutExponent())
                .put(Abi.QP_ATTR_RETRY_CNT, MOST_RETRIES)
                .put(Abi.QP_ATTR_RNR_RETRY, RETRY_FOR_EVER);
        move(attributes, Abi.QPS_INIT, Abi.QP_PORT | Abi.QP_PKEY_INDEX | Abi.QP_ACCESS_FLAGS);
        move(attributes, Abi.QPS_RTR, Abi.QP_RELIABLE_RTR);
        move(attributes, Abi.QPS_RTS, Abi.QP_RELIABLE_RTS);
    }

    /** Stops all traffic. Whatever is posted completes with {@link CompletionStatus#WR_FLUSH_ERR}. */
    public void stop() throws VerbsException {
        move(Struct.scratch(), Abi.QPS_ERR, 0);
    }

    /** Drops all requests without completions. The pair keeps its number and can be started again. */
    public void reset() throws VerbsException {
        move(Struct.scratch(), Abi.QPS_RESET, 0);
    }

    /**
     * Steers frames to this pair.
     *
     * @param rule an {@code ibv_flow_attr} followed by its specifications; it is copied
     * @throws IllegalArgumentException if the sizes in it do not add up to its length
     */
    public Flow createFlow(byte[] rule) throws VerbsException {
        requireWellFormed(ByteBuffer.wrap(rule).order(ByteOrder.nativeOrder()));
        device.requireFlowCalls();
        Struct copy = Struct.scratch();
        copy.bytes.put(0, rule);
        return make(
                parents -> new Flow(
                        this, device, verbs.made(device.driver.createFlow(pointer(), copy.address), "ibv_create_flow")),
                this);
    }

    /** The library walks the specifications by their own sizes, and would read past a short rule. */
    private static void requireWellFormed(ByteBuffer rule) {
        int end = Abi.FLOW_ATTR_SIZE;
        int left = rule.limit() < end ? -1 : Byte.toUnsignedInt(rule.get(Abi.FLOW_ATTR_NUM_OF_SPECS));
        for (; left > 0 && end + Abi.FLOW_SPEC_SIZE + Short.BYTES <= rule.limit(); left--) {
            end += Short.toUnsignedInt(rule.getShort(end + Abi.FLOW_SPEC_SIZE));
        }
        if (left != 0 || end != rule.limit() || end > Struct.ROOM) {
            throw new IllegalArgumentException("the sizes in a flow rule do not add up to its " + rule.limit()
                    + " bytes, or it is longer than " + Struct.ROOM);
        }
    }

    private void move(Struct attributes, int state, int mask) throws VerbsException {
        attributes.bytes.putInt(Abi.QP_ATTR_STATE, state);
        verbs.check(verbs.exports.ibv_modify_qp(pointer(), attributes.address, Abi.QP_STATE | mask), "ibv_modify_qp");
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(verbs.exports.ibv_destroy_qp(pointer), "ibv_destroy_qp");
    }
}
