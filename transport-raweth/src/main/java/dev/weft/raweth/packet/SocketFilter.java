package dev.weft.raweth.packet;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import dev.weft.raweth.flow.FlowRule;
import dev.weft.raweth.frame.Frame;
import dev.weft.raweth.io.FrameSocket;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The rules of a packet socket. A kernel filter has room for 4,096 instructions, and for fewer under a low {@code
 * net.core.optmem_max}. When the rules need more, the kernel makes as many of each rule's tests as fit and this class
 * makes the rest. Unlike a socket for every few rules, that keeps the frames in order and delivers each once.
 */
final class SocketFilter {
    private final int socket;
    private final boolean ownFramesOnly;
    private final List<FlowRule> rules = new ArrayList<>();
    private final Frame frame = new Frame();
    private final int[] key = new int[FlowKey.WORDS];
    private RuleTree tree = new RuleTree();

    /** It never grows again, because frames that a shallow filter passed may still be in the ring. */
    private int depth = FlowKey.WORDS;

    private boolean exact = true;

    SocketFilter(int socket, boolean ownFramesOnly) {
        this.socket = socket;
        this.ownFramesOnly = ownFramesOnly;
    }

    void add(List<FlowRule> more) throws IOException {
        FrameSocket.checkRuleCount(rules.size() + more.size());
        more.forEach(tree::add);
        try {
            install();
        } catch (IOException e) {
            tree = new RuleTree();
            rules.forEach(tree::add);
            throw e;
        }
        rules.addAll(more);
    }

    private void install() throws Errno {
        for (; ; depth--) {
            Optional<FilterCompiler.Filter> filter = FilterCompiler.compile(tree, depth, ownFramesOnly);
            try {
                if (filter.isPresent()) {
                    attach(filter.get().program());
                    exact &= filter.get().isExact();
                    return;
                }
            } catch (Errno e) {
                if (e.code() != Errno.ENOMEM || depth == 0) {
                    throw e;
                }
            }
        }
    }

    private void attach(BpfProgram program) throws Errno {
        byte[] bytes = program.toBytes();
        ByteBuffer instructions = ByteBuffer.allocateDirect(bytes.length).put(bytes);
        ByteBuffer header = Sockets.struct(Sockets.SIZEOF_SOCK_FPROG)
                .putShort(Sockets.SOCK_FPROG__LEN, (short) program.size())
                .putLong(Sockets.SOCK_FPROG__FILTER, Libc.addressOf(instructions));
        try {
            Sockets.set(socket, Sockets.SOL_SOCKET, Sockets.SO_ATTACH_FILTER, header, "cannot attach a packet filter");
        } finally {
            Reference.reachabilityFence(instructions);
        }
    }

    /** Returns whether the kernel alone decides. */
    boolean isExact() {
        return exact;
    }

    /** Returns whether a frame that the kernel has passed matches a rule. */
    boolean confirms(ByteBuffer buffer, int offset, int length) {
        if (exact) {
            return true;
        }
        FlowKey.read(frame.wrap(buffer, offset, length), buffer, offset, key);
        return tree.matches(key);
    }
}
